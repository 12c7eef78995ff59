import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(27)
ROWS = [
    {
        "order_id": f"ORD-{10400 + i * 7}",
        "customer": rng.choice(["Acme Ltd", "Borealis", "Cobalt & Sons", "Dunmore", "Eastgate"]),
        "status": rng.choice(["paid", "shipped", "refunded", "overdue"]),
        "amount": round(rng.uniform(20, 900), 2),
        "tracking": f"ZX{rng.randrange(10**8, 10**9)}",
    }
    for i in range(150)
]

from smolagents import CodeAgent, OpenAIServerModel, tool

llm = OpenAIServerModel(model_id=MODEL, api_base=BASE_URL, api_key=API_KEY)


@tool
def get_orders() -> list:
    """Return all orders."""
    return ROWS


print(CodeAgent(tools=[get_orders], model=llm, verbosity_level=0).run("What is the total amount of all orders?"))
