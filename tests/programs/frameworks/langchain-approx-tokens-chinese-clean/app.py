import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(8)
SHOPS = [
    a + b + "店" for a in "东 西 南 北 新 老 上 下".split() for b in "湖路 山街 河湾 桥头 林苑 城门 塘口 港区".split()
]
ROWS = [
    {
        "shop": s,
        "text": f"{s}本月巡检记录："
        + "".join(
            rng.sample(
                [
                    "冷柜温度偏高，已通知维修人员上门检查。",
                    "后厨地面有积水，存在滑倒隐患。",
                    "两名新员工尚未办理健康证。",
                    "灭火器已过有效期，需要尽快更换。",
                    "收银系统在晚高峰出现过两次卡顿。",
                    "临期食品没有单独陈列。",
                    "顾客投诉排队时间过长。",
                    "仓库货物堆放堵住了消防通道。",
                ],
                6,
            )
        )
        + f"预计整改费用{2000 + i * 53}元。",
    }
    for i, s in enumerate(rng.sample(SHOPS, 56))
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain_core.messages import HumanMessage, SystemMessage, trim_messages

messages = [
    SystemMessage("你是门店巡检助手。"),
    HumanMessage("\n".join(r["text"] for r in ROWS) + "\n\n一共巡检了多少家门店？"),
]
guard = trim_messages(
    max_tokens=3500, token_counter="approximate", strategy="last", include_system=True, allow_partial=True
)
print((guard | llm).invoke(messages).content)
