import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(30)
ROWS = [
    {
        "sku": f"SKU-{rng.randrange(16**5):05X}",
        "item": rng.choice(["hinge", "bracket", "gasket", "valve", "washer", "spring"]),
        "qty": rng.randrange(400),
        "bin": f"{rng.choice('ABCD')}-{i + 101}-{rng.randrange(1, 9)}",
    }
    for i in range(25)
]


def render(rows):
    return "\n".join([",".join(rows[0])] + [",".join(map(str, r.values())) for r in rows])


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.tools import tool


@tool
def stock_list() -> str:
    """Return the stock list."""
    return render(ROWS)


agent = create_agent(llm, [stock_list])
print(agent.invoke({"messages": [("user", "How many parts do we stock?")]})["messages"][-1].content)
