import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(15)
ROWS = [
    {
        "order_id": f"ORD-{10400 + i * 7}",
        "customer": rng.choice(["Acme Ltd", "Borealis", "Cobalt & Sons", "Dunmore", "Eastgate"]),
        "status": rng.choice(["paid", "shipped", "refunded", "overdue"]),
        "amount": round(rng.uniform(20, 900), 2),
        "tracking": f"ZX{rng.randrange(10**8, 10**9)}",
    }
    for i in range(30)
]


def render(rows):
    return json.dumps(rows, ensure_ascii=False)


from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))
from agents import RunConfig
from agents.extensions import ToolOutputTrimmer


@function_tool
def get_orders() -> str:
    """Return all orders."""
    return render(ROWS)


agent = Agent(name="Orders", instructions="Answer questions about orders.", model=llm, tools=[get_orders])
config = RunConfig(call_model_input_filter=ToolOutputTrimmer())
history = []
for question in ["Load the orders.", "Which currency do we use?", "How many orders did you load?"]:
    result = Runner.run_sync(agent, history + [{"role": "user", "content": question}], run_config=config)
    history = result.to_input_list()
print(result.final_output)
