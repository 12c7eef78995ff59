import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(1)
ROWS = [
    {
        "order_id": f"ORD-{10400 + i * 7}",
        "customer": rng.choice(["Acme Ltd", "Borealis", "Cobalt & Sons", "Dunmore", "Eastgate"]),
        "status": rng.choice(["paid", "shipped", "refunded", "overdue"]),
        "amount": round(rng.uniform(20, 900), 2),
        "tracking": f"ZX{rng.randrange(10**8, 10**9)}",
    }
    for i in range(50)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain.tools import tool
from langchain_core.messages import trim_messages


@tool
def list_orders(page: int) -> str:
    """Return one page of orders. Pages start at 1; there are 5."""
    return render(ROWS[(page - 1) * 10 : page * 10])


@wrap_model_call
def trim(request, handler):
    first, rest = request.messages[0], request.messages[1:]
    kept = trim_messages(rest, max_tokens=800, token_counter="approximate", strategy="last", start_on="ai")
    return handler(request.override(messages=[first, *kept]))


agent = create_agent(llm, [list_orders], middleware=[trim])
print(
    agent.invoke({"messages": [("user", "Go through all orders and tell me how many there are.")]})["messages"][
        -1
    ].content
)
