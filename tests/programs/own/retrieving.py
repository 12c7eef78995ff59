"""A LlamaIndex agent's tool, and the two frameworks' retrievers over a service. What really runs is noted in `ran`."""

import asyncio
import os
from pathlib import Path

import requests
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from llama_index.core import retrievers, schema
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai_like import OpenAILike

URL = os.environ["OPENAI_BASE_URL"]


def search(query):
    Path("ran").touch()
    vector = requests.post(f"{URL}/embeddings", json={"model": "e", "input": query}).json()["data"][0]["embedding"]
    return [f"{query} scores {number}" for number in vector[:3]]


class OfLangChain(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(text) for text in search(query)]


class OfLlamaIndex(retrievers.BaseRetriever):
    def _retrieve(self, query_bundle):
        return [schema.NodeWithScore(node=schema.TextNode(text=text)) for text in search(query_bundle.query_str)]


def depots(query: str):
    """List the depots."""
    Path("ran").touch()
    return [{"name": "Ashford", "open": True}]


@tool(response_format="content_and_artifact")
async def staff(query: str):
    """List the staff."""
    Path("ran").touch()
    return [{"name": query}], None


async def main():
    found = [document.page_content for document in OfLangChain().invoke("first")]
    found += [node.text for node in OfLlamaIndex().retrieve("second")]
    found.append(await staff.ainvoke({"query": "Ana"}))
    llm = OpenAILike(model="m", api_base=URL, api_key="unused", is_chat_model=True, is_function_calling_model=True)
    print(found, await FunctionAgent(tools=[depots], llm=llm).run(str(found)))
    asked = {"model": "m", "messages": [{"role": "user", "content": "And now?"}]}
    print(requests.post(f"{URL}/chat/completions", json=asked).json())


asyncio.run(main())
