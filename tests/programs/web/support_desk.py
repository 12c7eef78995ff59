"""A streaming service with a hand-written tool loop, async and in threads. It cuts long results."""

import json
import os

import httpx
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from openai import AsyncOpenAI, OpenAI

app = FastAPI()
# By default they wait 5 seconds to connect, and one turn of a loop with 150 new requests may take longer.
client, async_client = OpenAI(max_retries=0, timeout=600), AsyncOpenAI(max_retries=0, timeout=600)
shop = httpx.Client(base_url=os.environ["OPENAI_BASE_URL"], timeout=120)
async_shop = httpx.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"], timeout=120)
TOOLS = [{"type": "function", "function": {"name": "list_orders", "parameters": {"type": "object"}}}]
OPTIONS = {"model": "scripted", "tools": TOOLS, "stream": True, "stream_options": {"include_usage": True}}


class Shop:
    def list_orders(self, customer):
        return shop.get(f"/orders/{customer}").json()


async def list_orders(customer):
    return (await async_shop.get(f"/orders/{customer}")).json()


def question(customer):
    return [{"role": "user", "content": f"List all the orders of {customer}"}]


def exchange(call, result):
    asked = {"id": call.id, "type": "function", "function": call.function.model_dump()}
    return [
        {"role": "assistant", "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)[:2000]},
    ]


async def converse(messages):
    while True:
        call = None
        async for chunk in await async_client.chat.completions.create(messages=messages, **OPTIONS):
            for choice in chunk.choices:
                call = choice.delta.tool_calls[0] if choice.delta.tool_calls else call
                yield choice.delta.content or ""
        if call is None:
            return
        messages += exchange(call, await list_orders(**json.loads(call.function.arguments)))


def converse_in_threads(messages):
    """It calls the tool while the model's stream is still open."""
    while True:
        call = None
        for chunk in client.chat.completions.create(messages=messages, **OPTIONS):
            for choice in chunk.choices:
                call = choice.delta.tool_calls[0] if choice.delta.tool_calls else call
                yield choice.delta.content or ""
                if choice.finish_reason == "tool_calls":
                    messages += exchange(call, Shop().list_orders(**json.loads(call.function.arguments)))
        if call is None:
            return


@app.post("/chat")
async def chat(customer: str, threads: bool):
    return StreamingResponse((converse_in_threads if threads else converse)(question(customer)))


@app.get("/worker")
async def worker():
    return os.getpid()
