import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(29)
ROWS = [
    {
        "job": f"job-{510 + i}",
        "message": rng.choice(
            [
                "Data truncated for column 'zip' at row 1",
                "Retrying...",
                "output [truncated] by the vendor",
                "showing 10 of 250 rows in the preview pane",
                "finished",
            ]
        ),
        "run": f"{rng.randrange(16**8):08x}",
    }
    for i in range(20)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

llm = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=API_KEY))
agent = Agent(llm)


@agent.tool_plain
def job_messages() -> str:
    """Return the last message of every job."""
    return render(ROWS)


print(agent.run_sync("Summarise the job messages.").output)
