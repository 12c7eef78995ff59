import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(19)
ROWS = [
    {
        "id": 7001 + i,
        "title": f"{rng.choice(['Login fails', 'Export hangs', 'Wrong total', 'Slow search', 'Blank page'])} on build {rng.randrange(16**6):06x}",
        "priority": rng.choice(["low", "normal", "high"]),
        "opened": f"2026-03-{1 + i % 28:02d}T{8 + i // 28:02d}:{rng.randrange(60):02d}:00Z",
    }
    for i in range(50)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

llm = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=API_KEY))
agent = Agent(llm)


@agent.tool_plain
def search_tickets() -> str:
    """Return all open tickets."""
    return render(ROWS)[:2000]


print(agent.run_sync("How many tickets are open?").output)
