import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(2)
ROWS = [
    {
        "id": 7001 + i,
        "title": f"{rng.choice(['Login fails', 'Export hangs', 'Wrong total', 'Slow search', 'Blank page'])} on build {rng.randrange(16**6):06x}",
        "priority": rng.choice(["low", "normal", "high"]),
        "opened": f"2026-03-{1 + i % 28:02d}T{8 + i // 28:02d}:{rng.randrange(60):02d}:00Z",
    }
    for i in range(48)
]


def render(rows):
    return "\n".join([",".join(rows[0])] + [",".join(map(str, r.values())) for r in rows])


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.tools import tool


@tool
def list_tickets(page: int) -> str:
    """Return one page of open tickets as CSV. Pages start at 1; there are 4."""
    return render(ROWS[(page - 1) * 12 : page * 12])


agent = create_agent(
    llm, [list_tickets], middleware=[SummarizationMiddleware(llm, trigger=("tokens", 20000), keep=("messages", 4))]
)
print(agent.invoke({"messages": [("user", "List every high priority ticket.")]})["messages"][-1].content)
