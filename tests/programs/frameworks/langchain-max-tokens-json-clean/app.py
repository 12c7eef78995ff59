import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(21)
ROWS = [
    {
        "id": 7001 + i,
        "title": f"{rng.choice(['Login fails', 'Export hangs', 'Wrong total', 'Slow search', 'Blank page'])} on build {rng.randrange(16**6):06x}",
        "priority": rng.choice(["low", "normal", "high"]),
        "opened": f"2026-03-{1 + i % 28:02d}T{8 + i // 28:02d}:{rng.randrange(60):02d}:00Z",
    }
    for i in range(30)
]


def render(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0])] + [map(str, r.values()) for r in rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain_core.output_parsers import JsonOutputParser

chain = llm.bind(max_tokens=4096) | JsonOutputParser()
print(len(chain.invoke("Convert this table to a JSON array.\n\n" + render(ROWS))), "tickets converted")
