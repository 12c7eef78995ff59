import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(25)
ROWS = [
    {
        "id": 7001 + i,
        "title": f"{rng.choice(['Login fails', 'Export hangs', 'Wrong total', 'Slow search', 'Blank page'])} on build {rng.randrange(16**6):06x}",
        "priority": rng.choice(["low", "normal", "high"]),
        "opened": f"2026-03-{1 + i % 28:02d}T{8 + i // 28:02d}:{rng.randrange(60):02d}:00Z",
    }
    for i in range(60)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))


@function_tool
def get_tickets() -> str:
    """Return all open tickets."""
    return render(ROWS)


agent = Agent(name="Tickets", model=llm, tools=[get_tickets])
print(Runner.run_sync(agent, "How many tickets are open?").final_output)
