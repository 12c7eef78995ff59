import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(20)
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

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

llm = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=API_KEY))
agent = Agent(llm)


@agent.tool_plain
def list_orders(offset: int = 0) -> dict:
    """Return orders, 20 at a time."""
    more = offset + 20 < len(ROWS)
    return {
        "items": ROWS[offset : offset + 20],
        "total": len(ROWS),
        "has_more": more,
        "next_offset": offset + 20 if more else None,
    }


print(agent.run_sync("Check every order for overdue payments.").output)
