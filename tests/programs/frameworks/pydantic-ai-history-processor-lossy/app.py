import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(18)
NAMES = [
    (a, b)
    for a in "Ana Bram Chloe Dev Elif Femi Goran Hana Ivo Jun Kira Luis".split()
    for b in "Okafor Lindqvist Tanaka Moreau Silva Novak Haddad Byrne Kowal Reyes".split()
]
ROWS = [
    {
        "name": f"{a} {b}",
        "team": rng.choice(["sales", "support", "finance", "legal"]),
        "days_off": rng.randrange(26),
        "email": f"{a}.{b}@example.com".lower(),
    }
    for a, b in rng.sample(NAMES, 42)
]

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

llm = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=API_KEY))
from pydantic_ai.capabilities import ProcessHistory


def keep_recent(messages):
    return messages if len(messages) <= 6 + 1 else [messages[0], *messages[-6:]]


agent = Agent(llm, capabilities=[ProcessHistory(keep_recent)])


@agent.tool_plain
def staff_page(page: int) -> list[dict]:
    """Return one page of the staff list. Pages start at 1; there are 6."""
    return ROWS[(page - 1) * 7 : page * 7]


print(agent.run_sync("How many people work here?").output)
