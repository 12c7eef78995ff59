import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(46)
TOWNS = [a + b for a in "Ash Brook Clay Dun Elm Fern Glen Holt".split() for b in "ford mouth bury wick stead".split()]
ROWS = [
    {
        "site": t,
        "text": f"The {t} depot was inspected in {rng.choice(['March', 'April', 'May', 'June'])}. "
        + " ".join(
            rng.sample(
                [
                    "The loading bay lights were out.",
                    "Two fire doors did not close fully.",
                    "Staff training records were up to date.",
                    "The cold room ran three degrees warm.",
                    "Forklift checks had been skipped twice.",
                    "Drains in the yard were blocked.",
                    "The first aid kit lacked dressings.",
                    "Racking in aisle four was bent.",
                    "Visitors were not asked to sign in.",
                ],
                6,
            )
        )
        + f" Repairs should cost about {1000 + i * 137:,} pounds.",
    }
    for i, t in enumerate(rng.sample(TOWNS, 9))
]

from llama_index.core import Document, Settings, VectorStoreIndex
from llama_index.embeddings.openai_like import OpenAILikeEmbedding
from llama_index.llms.openai_like import OpenAILike

Settings.embed_model = OpenAILikeEmbedding(
    model_name=os.environ.get("OPENAI_EMBEDDING_MODEL", "local-embedding"), api_base=BASE_URL, api_key=API_KEY
)
Settings.llm = OpenAILike(model=MODEL, api_base=BASE_URL, api_key=API_KEY, is_chat_model=True)

index = VectorStoreIndex.from_documents([Document(text=r["text"]) for r in ROWS])
print(index.as_query_engine().query("What will repairs cost at Ashbury?"))
