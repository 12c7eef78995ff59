"""Healthy conversations, made from a seed: top-k, a reranker, a filter and a sliding window, all used as intended."""

import json
from random import Random

from shapes import SHAPES
from support import Agent, last

ENGLISH = {
    "prompt": "You are the help desk of an online shop. Answer from the articles, and check all facts first.",
    "article": "{topic} policy. {facts} Reference KB-{number}.",
    "topics": [
        "Returns",
        "Shipping",
        "Warranty",
        "Invoices",
        "Passwords",
        "Gift cards",
        "Memberships",
        "Repairs",
        "Pickup",
    ],
    "facts": [
        "Requests are handled within {n} working days.",
        "A fee of {n} dollars applies to orders from abroad.",
        "Customers can follow each step in their account.",
        "All claims need the original order number.",
        "The limit is {n} items for every household.",
        "Support answers by e-mail or by phone.",
    ],
    "template": "Use all of the context below.\n\n{context}\n\nQuestion: {question}",
    "bare template": "{context}\n\n{question}",
    "about a topic": [
        "How many days do I have under your {topic} rules?",
        "What's the total fee for {topic} from abroad?",
        "Can you summarise how {topic} work?",
        "List the steps for {topic}, please.",
        "Is there any charge at all for {topic}?",
        "Who do I contact about {topic}?",
        "What is the maximum wait for {topic}?",
        "which form do i need for {topic}",
    ],
    "about an order": [
        "Where is {id}?",
        "What was the total for {id}?",
        "Has all of {id} shipped?",
        "How many items are in {id}?",
    ],
    "about a status": ["Show me my {status} orders.", "How many orders are {status}?", "List all {status} orders."],
    "about recent": ["What are my latest 3 orders?", "Show me a few of my orders.", "When was my most recent order?"],
    "small talk": [
        "Hi there!",
        "Thanks, that's all I needed.",
        "All right.",
        "How many hours are you open?",
        "ok",
        "Who are you?",
    ],
    "statuses": ["paid", "shipped", "refunded"],
    "fields": ["order_id", "item", "status", "amount"],
    "items": ["kettle", "desk lamp", "office chair", "USB cable", "notebook"],
    "answers": [
        "It takes 5 working days.",
        "That comes to 42 dollars in total.",
        "You're welcome!",
        "All set. Anything else?",
    ],
}
CHINESE = {
    "prompt": "你是网店客服。请根据全部资料回答，不要编造。",
    "article": "{topic}说明：{facts}编号KB-{number}。",
    "topics": ["退换货", "配送服务", "保修维护", "电子发票", "密码找回", "礼品卡", "会员权益", "上门维修", "门店自提"],
    "facts": [
        "申请会在{n}个工作日内处理。",
        "海外订单需加收{n}元手续费。",
        "顾客可以在账户里查看每一步进度。",
        "所有申请都需要提供原始订单号。",
        "每户最多{n}件。",
        "客服通过邮件或电话回复。",
    ],
    "template": "请参考以下所有资料。\n\n{context}\n\n问题：{question}",
    "bare template": "{context}\n\n{question}",
    "about a topic": [
        "{topic}要多少天？",
        "{topic}一共要花多少钱？",
        "帮我总结一下{topic}的规则",
        "{topic}需要哪些材料？",
        "{topic}最多能等多久？",
        "有没有{topic}的办法？",
        "{topic}怎么弄啊",
    ],
    "about an order": ["{id}到哪了？", "{id}一共多少钱？", "{id}全部发货了吗？", "{id}里有几件东西？"],
    "about a status": ["看看我{status}的订单。", "{status}的订单有多少个？", "列出所有{status}的订单。"],
    "about recent": ["我最近3笔订单是什么？", "随便给我看几个订单。", "最新的一笔订单是哪天的？"],
    "small talk": ["你好！", "好的，全部明白了，谢谢。", "嗯", "你们每天营业多少小时？", "你是谁？"],
    "statuses": ["已付款", "已发货", "已退款"],
    "fields": ["订单号", "商品", "状态", "金额"],
    "items": ["电水壶", "台灯", "办公椅", "数据线", "笔记本"],
    "answers": ["需要5个工作日。", "一共是42元。", "不客气！", "都办好了，还有别的吗？"],
}


class Conversation:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.words = words = CHINESE if seed % 2 else ENGLISH
        self.agent = Agent(words["prompt"], history=last(random.randint(4, 9)))
        self.articles = [
            (topic, self._article(topic)) for topic in words["topics"] for _ in range(random.randint(1, 3))
        ]
        rows = (
            (f"ORD-{number}", random.choice(words["items"]), words["statuses"][n % 3], random.randint(500, 90000) / 100)
            for n, number in enumerate(random.sample(range(10000, 99999), random.randint(12, 40)))
        )
        self.orders = [dict(zip(words["fields"], row, strict=True)) for row in rows]
        random.shuffle(self.orders)
        self.agent.index([text for _, text in self.articles])
        turns = [self.top_k, self.reranked, self.filtered, self.small_talk]
        turns += random.choices([*turns, self.one_order, self.first_page], k=random.randint(2, 6))
        random.shuffle(turns)
        for turn in turns:
            turn()
            self.agent.answer(random.choice(words["answers"]))

    def _article(self, topic):
        facts = " ".join(
            fact.format(n=self.random.randint(2, 30)) for fact in self.random.sample(self.words["facts"], 4)
        )
        return self.words["article"].format(topic=topic, facts=facts, number=self.random.randint(1000, 9999))

    def _say(self, kind, **values):
        return self.random.choice(self.words[kind]).format(**values)

    def _search(self, k):
        topic = self.random.choice(self.words["topics"])
        ranked = sorted(self.articles, key=lambda article: (article[0] != topic, self.random.random()))
        return self._say("about a topic", topic=topic.lower()), [text for _, text in ranked[:k]]

    def _prompt(self, question, texts):
        template = self.words[self.random.choice(["template", "bare template"])]
        self.agent.ask(template.format(context="\n\n".join(texts), question=question))

    def top_k(self):
        question, found = self._search(self.random.randint(2, 6))
        self.agent.retrieve(found)
        self._prompt(question, found[: self.random.randint(2, 4)])

    def reranked(self):
        question, found = self._search(8)
        kept = [found[0], *self.random.sample(found[1:], 2)]
        self.random.shuffle(found)
        self.agent.retrieve(found).rerank(found, kept)
        self._prompt(question, kept)

    def filtered(self):
        status = self.random.choice(self.words["statuses"])
        kept = [order for order in self.orders if status in order.values()]
        self.agent.ask(self._say("about a status", status=status))
        self.agent.call("list_orders", self.orders, sent=SHAPES[self.random.choice(sorted(SHAPES))](kept))

    def one_order(self):
        page = {"items": self.orders[:10], "total": len(self.orders), "has_more": True}
        self.agent.ask(self._say("about an order", id=next(iter(self.random.choice(page["items"]).values()))))
        self.agent.call("list_orders", json.dumps(page), page=1)

    def first_page(self):
        self.agent.ask(self._say("about recent"))
        self.agent.call("recent_orders", {"items": self.orders[:5], "next_cursor": "c5"})

    def small_talk(self):
        self.agent.ask(self._say("small talk"))
