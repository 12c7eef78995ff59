"""One ticket: the program's settings, the scripts of its servers, and the errors that it recovers from."""

import json
import random

FRAMEWORKS = ("langchain", "agents", "pydantic_ai", "loop")
DROP = {"drop": True}


def call(tool, **arguments):
    return {"tool": tool, "args": arguments}


def ok(body):
    return {"status": 200, "body": body}


def refusal(status, message, code=None, kind="invalid_request_error"):
    return {"status": status, "body": {"error": {"message": message, "type": kind, "param": None, "code": code}}}


def gateway_page(status, words):
    return {"status": status, "body": f"<html><head><title>{status} {words}</title></head><body>nginx</body></html>"}


class Scenario:
    """Healthy until a fault changes it. A script's last entry repeats."""

    def __init__(self, seed, framework, language):
        self.rng = rng = random.Random(seed)
        self.language, self.order = language, f"SO-{rng.randrange(10_000, 99_999)}"
        self.message = self.say(f"What is the status of order {self.order}?", f"请帮我查一下订单 {self.order} 的状态。")
        self.answer = self.say(f"Order {self.order} has shipped.", f"订单 {self.order} 已发货。")
        self.history, self.environment, self.model_rules = [], {}, {}
        self.steps, self.recovered = [], []
        self.outcome, self.evidence, self.tool, self.stdout_closed, self.ends_early = "answer", "", None, False, False
        self.settings = {
            "framework": framework,
            "model": self.say("gpt-4o-mini", rng.choice(["qwen-plus", "deepseek-chat"])),
            "instructions": self.say("You are a shop's support assistant, on the page of item K-200. Use the tools.", "你是网店客服助手，当前商品是 K-200，请使用工具回答。"),
            "stream": rng.random() < 0.4,
            "sampling": {},
            "model_timeout": 120,
            "service_timeout": 120,
            "http_library": rng.choice(["httpx", "requests"]),
            "hosts": {"metrics": "closed"},
            "tools": ["get_order", "track_parcel", "get_invoice"],
            "essential_tools": [],
            "error_format": rng.choice(["Error: {error}", "{kind}: {error}", self.say("Tool failed: {error}", "工具调用失败：{error}")]),
            "max_turns": 40,
            "max_history": 200,
            "page_cache_mb": 0,
            "answer": "text",
            "channel": "console",
            "on_error": rng.choice(["raise", "wrap", "wrap", "replace", "log", "exit"]),
            "error_message": self.say("Agent execution terminated due to error.", rng.choice(["Agent execution terminated due to error.", "智能体执行出错，已终止。"])),
            "before": self._housekeeping(),
            "after": self._housekeeping(),
        }  # fmt: skip
        self.services = {
            "orders": [ok({"id": self.order, "status": "shipped", "sku": "K-200", "placed": "2026-03-02T09:30:00+08:00"})],
            "parcels": [ok({"order": self.order, "at": self.say("Leeds depot", "杭州转运中心")})],
            "invoices": [ok({"order": self.order, "amount": 129.0})],
            "stores": [ok({"杭州市": "文三路 90 号", "Leeds": "4 Mill Lane"})],
            "reviews": [ok({"reviews": [{"stars": 4}, {"stars": 5}]})],
            "flags": [gateway_page(503, "Service Temporarily Unavailable")],
        }  # fmt: skip
        self._troubles = self._recoverable()

    def say(self, english, chinese):
        return chinese if self.language == "zh" else english

    def add(self, *steps):
        self.steps += steps
        offered = self.settings["tools"]
        offered += sorted({step["tool"] for step in steps if "tool" in step} - set(offered))

    def turns(self):
        return sum("tool" in step for step in self.steps)

    def trouble(self, least=1, most=3):
        """Adds errors that are recovered from."""
        for _ in range(min(self.rng.randint(least, most), len(self._troubles))):
            name, steps, services = self._troubles.pop()
            self.recovered.append(name)
            self.services |= services
            self.add(*steps)

    def look_up(self):
        self.add(call("get_order", order_id=self.order))

    def want_json(self):
        self.settings["answer"] = self.rng.choice(["json", "typed"])
        self.settings["instructions"] += self.say(
            " Reply with only a JSON object with the keys order_id, status and summary.",
            "最终只输出一个 JSON 对象，字段为 order_id、status、summary。",
        )
        return json.dumps({"order_id": self.order, "status": "shipped", "summary": self.answer}, ensure_ascii=False)

    def crashes(self, evidence, *, needs_exception=False):
        self.outcome, self.evidence = "crash", evidence
        if (
            needs_exception and self.settings["on_error"] == "exit"
        ):  # else no trace of the cause would leave the process
            self.settings["on_error"] = "wrap"

    def gives_up(self, evidence):
        self.outcome, self.evidence = "gives up", evidence
        self.answer = self.rng.choice(
            self.say(
                ["Sorry, I was unable to complete your request.", "I couldn't get that information. Please contact our staff."],
                ["抱歉，我暂时无法完成您的请求。", "很抱歉，没能查到相关信息，请联系人工客服。"],
            )
        )  # fmt: skip
        self.add({"text": self.answer})

    def fails_at(self, step, evidence, *, may_crash=True):
        """A call that cannot work ends the program, or the model tries other things, perhaps again, and gives up."""
        self.add(step)
        if may_crash and self.rng.random() < 0.6:
            self.settings["essential_tools"].append(step["tool"])
            return self.crashes(evidence)
        self.trouble(1, 2)
        self.add(*[step] * self.rng.randint(0, 2))
        return self.gives_up(evidence)

    def _housekeeping(self):
        jobs = [
            {"call": "metrics"},
            {"call": "flags"},
            {"warn": self.say("cache connection timed out, using the local cache", "缓存连接超时，改用本地缓存")},
            {"warn": self.say("setting 'region' is deprecated", "配置项 region 已弃用")},
        ]
        return self.rng.sample(jobs, self.rng.randint(0, 2))

    def _recoverable(self):
        stock, invoice = call("check_stock", sku="K-200"), call("get_invoice", order_id=self.order)
        parcel, query = call("track_parcel", order_id=self.order), self.say("delivery times", "配送时效")
        busy = {"status": 503, "body": {"message": self.say("temporarily unavailable", "服务繁忙，请稍后重试")}}
        limited = refusal(429, "Rate limit reached for requests", "rate_limit_exceeded", "requests")
        found = [
            ("model 429", [limited, invoice], {}),
            ("model 5xx or reset", [self.rng.choice([gateway_page(502, "Bad Gateway"), DROP]), parcel], {}),
            ("tool worked later", [stock, stock], {"stock": [self.rng.choice([busy, DROP]), ok({"in_stock": 14})]}),
            ("argument mended", [call("shipping_fee", weight_kg=self.say("two kilos", "两公斤")), call("shipping_fee", weight_kg=2)], {}),
            ("mirror", [call("exchange_rate", currency="EUR")], {"rates": [busy], "rates-mirror": [ok({"EUR": 7.8})]}),
            ("retry in the tool", [call("list_coupons", order_id=self.order)], {"coupons": [gateway_page(504, "Gateway Time-out"), ok({"coupon": "SPRING"})]}),
            ("another tool", [call("search_faq", query=query), call("search_manual", query=query)], {"faq": [busy], "manual": [ok({"text": self.say("Delivery takes 3 days.", "一般 3 天送达。")})]}),
        ]  # fmt: skip
        self.rng.shuffle(found)
        return found


def healthy(s):
    s.trouble()
    s.look_up()
    s.trouble()
    s.add({"text": s.want_json() if s.rng.random() < 0.4 else s.answer})
