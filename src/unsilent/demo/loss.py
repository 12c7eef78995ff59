"""An agent that loses records. It has a scripted model, and writes its own OTLP trace: once with a bug, once mended."""

import json
from typing import Any

from msgspec import Struct

from unsilent.demo.tracing import Trace

MAX_CONTEXT_TOKENS = 4000
_QUESTION = "Summarise all the incident reports from last quarter."
_SERVICES = ("checkout", "search", "billing", "login", "uploads", "reports", "mail")
_FAULTS = (
    "ran out of database connections after a deploy doubled its worker count",
    "returned stale prices because a cache key left out the customer's region",
    "timed out for twenty minutes while a nightly export held a table lock",
    "rejected valid requests after a certificate expired on one of its hosts",
    "filled its disk with debug logs that had been left on since a rollback",
)


def search_docs() -> list[dict[str, str]]:
    return [
        {
            "id": f"doc-{number}",
            "title": f"Incident {400 + 3 * number} in {_SERVICES[number % 7]}",
            "text": f"The {_SERVICES[number % 7]} service {_FAULTS[number % 5]}. "
            f"Service came back {9 + number} minutes later.",
        }
        for number in range(1, 51)
    ]


def scripted_model(messages: list[dict[str, Any]]) -> dict[str, Any]:
    """Asks for the documents, then answers from those that it can see whole, as a real model would."""
    if messages[-1]["role"] == "user":
        call = {"id": "call_1", "type": "function", "function": {"name": "search_docs", "arguments": "{}"}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    seen = messages[-1]["content"].count("}")
    return {"role": "assistant", "content": f"I read all {seen} reports. Most incidents began with a deploy."}


class LossScene(Struct, frozen=True):
    file: str
    story: str
    has_bug: bool

    def record(self) -> bytes:
        trace = Trace(("d" if self.has_bug else "e") * 32)
        messages: list[dict[str, Any]] = [
            {"role": "system", "content": "You answer questions about incident reports."},
            {"role": "user", "content": _QUESTION},
        ]
        messages.append(trace.model_call(messages, scripted_model(messages)))
        result = json.dumps(search_docs())
        trace.tool_call("search_docs", result)
        if self.has_bug:
            result = result[:MAX_CONTEXT_TOKENS]
        messages.append({"role": "tool", "tool_call_id": "call_1", "content": result})
        trace.model_call(messages, scripted_model(messages))
        return trace.as_otlp()


SCENES = (
    LossScene(
        "lossy.json",
        "An agent is asked to summarise 50 incident reports. Every call succeeds, and the answer sounds sure.\n"
        "Somewhere in its code is the line `result = result[:MAX_CONTEXT_TOKENS]`.",
        has_bug=True,
    ),
    LossScene("mended.json", "The same agent with that line removed.", has_bug=False),
)
