import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(3)
ROWS = [
    {
        "sku": f"SKU-{rng.randrange(16**5):05X}",
        "item": rng.choice(["hinge", "bracket", "gasket", "valve", "washer", "spring"]),
        "qty": rng.randrange(400),
        "bin": f"{rng.choice('ABCD')}-{i + 101}-{rng.randrange(1, 9)}",
    }
    for i in range(40)
]


def render(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0])] + [map(str, r.values()) for r in rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware
from langchain.tools import tool


@tool
def stock_page(page: int) -> str:
    """Return one page of the stock list. Pages start at 1; there are 5."""
    return render(ROWS[(page - 1) * 8 : page * 8])


agent = create_agent(llm, [stock_page], middleware=[ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=400)])])
print(agent.invoke({"messages": [("user", "Which parts are below 50 units?")]})["messages"][-1].content)
