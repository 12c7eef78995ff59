"""What the three programs share: an HTTP client and a tool loop."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

IS_MENDED = "--mended" in sys.argv
_MAX_TURNS = 5


def fetch(path: str, body: str | None = None) -> Any:
    url, data = os.environ["DEMO_URL"] + path, body.encode() if body else None
    with build_opener(ProxyHandler({})).open(Request(url, data, {"Content-Type": "application/json"})) as response:
        return json.load(response)


def ask(body: str) -> Any:
    return fetch("/v1/chat/completions", body)["choices"][0]["message"]


def answer(question: str, *tools: Callable[..., Any]) -> str:
    by_name = {tool.__name__: tool for tool in tools}
    offered = [{"type": "function", "function": {"name": name}} for name in by_name]
    messages = [{"role": "user", "content": question}]
    for _ in range(_MAX_TURNS):
        reply = ask(json.dumps({"model": "scripted", "messages": messages, "tools": offered}))
        messages.append(reply)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        for call in reply["tool_calls"]:
            try:
                result = by_name[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            except OSError:
                raise RuntimeError("Agent execution terminated due to error.") from None
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise RuntimeError("The agent reached its maximum number of steps.")
