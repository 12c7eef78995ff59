import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(4)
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
    for i, t in enumerate(rng.sample(TOWNS, 14))
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain_community.tools.sql_database.tool import QuerySQLDatabaseTool
from langchain_community.utilities.sql_database import SQLDatabase
from sqlalchemy import StaticPool, create_engine, text

engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
with engine.begin() as conn:
    conn.execute(text("CREATE TABLE reports (site TEXT, body TEXT)"))
    conn.execute(text("INSERT INTO reports VALUES (:site, :text)"), ROWS)
query = QuerySQLDatabaseTool(db=SQLDatabase(engine))

agent = create_agent(llm, [query])
print(
    agent.invoke(
        {"messages": [("user", "Table reports(site, body) holds inspection reports. What will all repairs cost?")]}
    )["messages"][-1].content
)
