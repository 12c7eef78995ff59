import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(9)
ROWS = [
    {
        "time": f"09:{i // 6:02d}:{i % 6 * 10 + rng.randrange(10):02d}.{rng.randrange(1000):03d}",
        "level": rng.choice(["INFO"] * 6 + ["WARN", "ERROR"]),
        "path": rng.choice(["/cart", "/pay", "/search", "/login"]),
        "req": f"{rng.randrange(16**8):08x}",
    }
    for i in range(160)
]


def render(rows):
    return "\n".join(" ".join(map(str, r.values())) for r in rows)


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from deepagents import create_deep_agent
from deepagents.backends.utils import create_file_data

agent = create_deep_agent(model=llm)
state = {
    "messages": [("user", "How many requests are in /app.log?")],
    "files": {"/app.log": create_file_data(render(ROWS))},
}
print(agent.invoke(state)["messages"][-1].content)
