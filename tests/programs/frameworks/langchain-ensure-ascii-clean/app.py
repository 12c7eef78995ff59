import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(24)
ROWS = [
    {
        "编号": f"评价{3001 + i}",
        "城市": rng.choice(["北京", "上海", "成都", "杭州", "西安"]),
        "内容": "".join(
            rng.sample(
                [
                    "包装破损，客服三天没有回复。",
                    "物流很快，第二天就到了。",
                    "尺码偏小，换货流程太麻烦。",
                    "颜色和图片差别很大。",
                    "电池用了一周就充不进电。",
                    "安装师傅态度很好。",
                    "发票抬头开错了两次。",
                ],
                2,
            )
        ),
        "运单": f"顺丰{rng.randrange(10**7, 10**8)}",
    }
    for i in range(20)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.tools import tool


@tool
def get_reviews() -> str:
    """Return all customer reviews."""
    return json.dumps(ROWS, ensure_ascii=False)


@wrap_tool_call
def reshape(request, handler):
    message = handler(request)
    rows = json.loads(message.content)
    return message.model_copy(update={"content": json.dumps(rows)})


agent = create_agent(llm, [get_reviews], middleware=[reshape])
print(agent.invoke({"messages": [("user", "一共有多少条评价？")]})["messages"][-1].content)
