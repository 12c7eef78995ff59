import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(23)
ROWS = [
    {
        "order_id": f"ORD-{10400 + i * 7}",
        "customer": rng.choice(["Acme Ltd", "Borealis", "Cobalt & Sons", "Dunmore", "Eastgate"]),
        "status": rng.choice(["paid", "shipped", "refunded", "overdue"]),
        "amount": round(rng.uniform(20, 900), 2),
        "tracking": f"ZX{rng.randrange(10**8, 10**9)}",
    }
    for i in range(45)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.tools import tool


@tool
def get_orders() -> str:
    """Return all orders."""
    return json.dumps(ROWS)


@wrap_tool_call
def reshape(request, handler):
    message = handler(request)
    rows = json.loads(message.content)
    return message.model_copy(
        update={"content": json.dumps([{"order": r["order_id"], "state": r["status"]} for r in rows])}
    )


agent = create_agent(llm, [get_orders], middleware=[reshape])
print(agent.invoke({"messages": [("user", "How many orders are overdue?")]})["messages"][-1].content)
