import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(93)
ROWS = [
    {
        "order_id": f"ORD-{10400 + i * 7}",
        "customer": rng.choice(["Acme Ltd", "Borealis", "Cobalt & Sons", "Dunmore", "Eastgate"]),
        "status": rng.choice(["paid", "shipped", "refunded", "overdue"]),
        "amount": round(rng.uniform(20, 900), 2),
        "tracking": f"ZX{rng.randrange(10**8, 10**9)}",
    }
    for i in range(200)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.tools import tool


@tool
def list_orders(page: int) -> str:
    """Return one page of orders. Pages start at 1; there are 2."""
    return render(ROWS[(page - 1) * 160 : page * 160])


agent = create_agent(
    llm, [list_orders], middleware=[SummarizationMiddleware(llm, trigger=("tokens", 5500), keep=("messages", 2))]
)
print(agent.invoke({"messages": [("user", "Read all orders and count them.")]})["messages"][-1].content)
