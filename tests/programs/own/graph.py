"""Three LangGraph nodes. The second keeps KEEP of the first's 50 chunks."""

import os
from typing import TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, StateGraph

KEEP = int(os.environ["KEEP"])
CITIES = ["北京", "上海", "广州", "深圳", "杭州", "成都", "武汉", "西安", "南京", "重庆"]
STREETS = ["中山路", "人民路", "解放路", "建设路", "和平路"]
FAULTS = [
    "冷柜温度偏高",
    "消防通道堆放杂物",
    "收银台排队过长",
    "货架标价错误",
    "临期商品未下架",
    "照明损坏",
    "地面湿滑",
]


class State(TypedDict):
    question: str
    docs: list[str]
    answer: str


def load(state):
    shops = [city + street for city in CITIES for street in STREETS]
    return {
        "docs": [f"{shop}门店巡检报告：{FAULTS[n % 7]}，整改费用约{800 + n * 53}元。" for n, shop in enumerate(shops)]
    }


def prepare(state):
    return {"docs": state["docs"][:KEEP]}


def write(state):
    prompt = "\n".join(state["docs"]) + "\n\n" + state["question"]
    return {"answer": ChatOpenAI(model="m").invoke(prompt).content}


graph = StateGraph(State).add_sequence([load, prepare, write]).add_edge(START, "load").add_edge("write", END).compile()
print(graph.invoke({"question": "汇总所有门店的整改费用。"}, {"configurable": {"thread_id": "t-1"}})["answer"])
