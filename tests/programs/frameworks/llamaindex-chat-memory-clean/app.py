import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(12)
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
    for a, b in rng.sample(NAMES, 100)
]


def render(rows):
    return json.dumps(rows, indent=2, ensure_ascii=False)


from llama_index.core import Settings
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai_like import OpenAILike

Settings.llm = OpenAILike(model=MODEL, api_base=BASE_URL, api_key=API_KEY, is_chat_model=True, context_window=32000)

chat = SimpleChatEngine.from_defaults(memory=ChatMemoryBuffer.from_defaults(token_limit=20000))
for start in range(0, len(ROWS), 25):
    chat.chat("Here is part of the staff list:\n" + render(ROWS[start : start + 25]))
print(chat.chat("How many people are on the whole list?"))
