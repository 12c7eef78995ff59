import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(16)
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
    for i in range(24)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))
from agents import RunConfig, SessionSettings, SQLiteSession


@function_tool
def get_reviews(page: int) -> str:
    """Return one page of customer reviews. Pages start at 1; there are 3."""
    return render(ROWS[(page - 1) * 8 : page * 8])


agent = Agent(name="Reviews", instructions="你是客服质检助手。", model=llm, tools=[get_reviews])
session = SQLiteSession("review-chat")
config = RunConfig(session_settings=SessionSettings(limit=4))
for question in ["读取第1页评价。", "读取第2页评价。", "读取第3页评价。", "三页一共有多少条评价？"]:
    result = Runner.run_sync(agent, question, session=session, run_config=config)
print(result.final_output)
