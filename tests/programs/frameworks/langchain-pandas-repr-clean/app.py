import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(7)
ROWS = [
    {
        "sku": f"SKU-{rng.randrange(16**5):05X}",
        "item": rng.choice(["hinge", "bracket", "gasket", "valve", "washer", "spring"]),
        "qty": rng.randrange(400),
        "bin": f"{rng.choice('ABCD')}-{i + 101}-{rng.randrange(1, 9)}",
    }
    for i in range(120)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
import pandas as pd
from langchain.agents import create_agent
from langchain.tools import tool


@tool
def stock_table() -> str:
    """Return the stock table."""
    return pd.DataFrame(ROWS).to_string()


agent = create_agent(llm, [stock_table])
print(agent.invoke({"messages": [("user", "Which part has the lowest quantity?")]})["messages"][-1].content)
