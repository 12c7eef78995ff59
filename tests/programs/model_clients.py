"""Asks through the real model SDKs, sync, async and streamed, and prints the answers: python model_clients.py BASE_URL"""

import asyncio
import importlib
import json
import sys

import anthropic
import ollama
import openai
from google import genai

BASE = sys.argv[1]
QUESTION = "多少订单"
MESSAGES = [{"role": "user", "content": QUESTION}]
answers, refusals = {}, []


class Refused(Exception):
    pass


def chat(client, model, **more):
    return client.chat.completions.create(model=model, messages=MESSAGES, **more)


def responses(client, model, **more):
    return client.responses.create(model=model, input=QUESTION, **more)


def claude(client, model, **more):
    return client.messages.create(model=model, messages=MESSAGES, max_tokens=9, **more)


def gemini(client, model, stream=False):
    ask = client.models.generate_content_stream if stream else client.models.generate_content
    return ask(model=model, contents=QUESTION)


def llama(client, model, **more):
    return client.chat(model=model, messages=MESSAGES, **more)


def shown(reply):
    return reply.model_dump(mode="json", exclude_none=True, exclude={"sdk_http_response"})


def clients(sync, asynchronous, name, **more):
    return [make(base_url=f"{BASE}/{name}", **more) for make in (sync, asynchronous)]


google = genai.Client(api_key="unused", http_options={"base_url": f"{BASE}/gemini"})
CLIENTS = {
    chat: clients(openai.OpenAI, openai.AsyncOpenAI, "chat/v1", api_key="unused"),
    responses: clients(openai.OpenAI, openai.AsyncOpenAI, "responses/v1", api_key="unused"),
    claude: clients(anthropic.Anthropic, anthropic.AsyncAnthropic, "claude", api_key="unused"),
    gemini: [google, google.aio],
    llama: [ollama.Client(f"{BASE}/llama"), ollama.AsyncClient(f"{BASE}/llama")],
}


async def refuse_everything():
    calls, refusal = importlib.import_module("_unsilent_recorder.calls"), Refused("records are missing")

    def refuse(call):
        raise calls.Refusal(refusal)

    calls.before_request.append(refuse)
    for ask, (client, async_client) in CLIENTS.items():
        for is_async in (False, True):
            try:
                await ask(async_client, "refused") if is_async else ask(client, "refused")
            except Exception as error:
                refusals.append(error is refusal)


async def main():
    for ask, (client, async_client) in CLIENTS.items():
        answers[ask.__name__] = [
            shown(ask(client, "sync")),
            shown(await ask(async_client, "async")),
            [shown(chunk) for chunk in ask(client, "sync-stream", stream=True)],
            [shown(chunk) async for chunk in await ask(async_client, "async-stream", stream=True)],
        ]
    with CLIENTS[claude][0].messages.stream(model="helper", messages=MESSAGES, max_tokens=9) as stream:
        answers["helper"] = stream.get_final_text()
    answers["retried"] = shown(chat(openai.OpenAI(base_url=f"{BASE}/busy/v1", api_key="unused"), "retried"))
    for _ in chat(CLIENTS[chat][0], "left", stream=True):
        break
    if "_unsilent_recorder" in sys.modules:
        await refuse_everything()
    await google.aio.aclose()
    print(json.dumps({"answers": answers, "refusals": refusals}))


asyncio.run(main())
