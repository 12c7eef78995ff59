import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(6)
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
    for i, t in enumerate(rng.sample(TOWNS, 30))
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import OpenAIEmbeddings

embeddings = OpenAIEmbeddings(
    model=os.environ.get("OPENAI_EMBEDDING_MODEL", "local-embedding"),
    base_url=BASE_URL,
    api_key=API_KEY,
    check_embedding_ctx_length=False,
)
store = InMemoryVectorStore.from_texts([r["text"] for r in ROWS], embeddings)
prompt = ChatPromptTemplate.from_template("Answer from these reports.\n\n{context}\n\nQuestion: {question}")
retriever = store.as_retriever(search_kwargs={"k": 30})
MAX_CONTEXT_TOKENS = 4000


def format_docs(docs):
    return "\n\n".join(d.page_content for d in docs)[:MAX_CONTEXT_TOKENS]


chain = {"context": retriever | format_docs, "question": RunnablePassthrough()} | prompt | llm | StrOutputParser()
print(chain.invoke("List all depots that were inspected."))
