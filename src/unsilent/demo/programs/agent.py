"""What the three programs share: an HTTP client and a tool loop."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import aiohttp

IS_MENDED = "--mended" in sys.argv
_MAX_TURNS = 5


async def fetch(path: str, body: str | None = None) -> Any:
    method, url = "POST" if body else "GET", os.environ["DEMO_URL"] + path
    async with aiohttp.request(method, url, data=body, headers={"Content-Type": "application/json"}) as response:
        value = await response.json()
        response.raise_for_status()
        return value


async def ask(body: str) -> Any:
    return (await fetch("/v1/chat/completions", body))["choices"][0]["message"]


async def answer(question: str, *tools: Callable[..., Any]) -> str:
    by_name = {tool.__name__: tool for tool in tools}
    offered = [{"type": "function", "function": {"name": name}} for name in by_name]
    messages = [{"role": "user", "content": question}]
    for _ in range(_MAX_TURNS):
        reply = await ask(json.dumps({"model": "scripted", "messages": messages, "tools": offered}))
        messages.append(reply)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        for call in reply["tool_calls"]:
            try:
                result = await by_name[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            except aiohttp.ClientError:
                raise RuntimeError("Agent execution terminated due to error.") from None
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise RuntimeError("The agent reached its maximum number of steps.")
