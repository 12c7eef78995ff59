import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(17)
ROWS = [
    {
        "flight": f"{rng.choice(['QF', 'LH', 'NH', 'AC'])}{2100 + i * 3}",
        "to": rng.choice(["Osaka", "Lyon", "Perth", "Quito", "Accra"]),
        "delay_min": rng.randrange(95),
        "booking": "".join(rng.choices("BCDFGHJKLMNPQRSTVWXZ", k=7)),
    }
    for i in range(40)
]


def render(rows):
    return "\n".join([",".join(rows[0])] + [",".join(map(str, r.values())) for r in rows])


from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))
import asyncio

from agents import ModelSettings


@function_tool
def get_flights() -> str:
    """Return today's flights as CSV."""
    return render(ROWS)


agent = Agent(
    name="Flights", model=llm, tools=[get_flights], model_settings=ModelSettings(max_tokens=256, include_usage=True)
)


async def main():
    result = Runner.run_streamed(agent, "Write one line for every flight.")
    async for _ in result.stream_events():
        pass
    print(result.final_output)


asyncio.run(main())
