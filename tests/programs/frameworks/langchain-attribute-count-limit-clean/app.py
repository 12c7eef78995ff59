import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(26)
ROWS = [
    {
        "flight": f"{rng.choice(['QF', 'LH', 'NH', 'AC'])}{2100 + i * 3}",
        "to": rng.choice(["Osaka", "Lyon", "Perth", "Quito", "Accra"]),
        "delay_min": rng.randrange(95),
        "booking": "".join(rng.choices("BCDFGHJKLMNPQRSTVWXZ", k=7)),
    }
    for i in range(45)
]


def render(rows):
    return "\n".join(" ".join(map(str, r.values())) for r in rows)


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
messages = []
for row in ROWS:
    messages += [("user", "Log this flight: " + render([row])), ("assistant", "Logged.")]
print(llm.invoke(messages + [("user", "How many flights did I log?")]).content)
