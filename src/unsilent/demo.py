"""A small agent with a scripted model, which writes its own OTLP trace: once with a bug, once mended."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from unsilent.text.tokens import estimate_tokens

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


class Scene(Struct, frozen=True):
    file: str
    story: str
    has_bug: bool

    def record(self) -> bytes:
        spans: list[dict[str, Any]] = []
        messages: list[dict[str, Any]] = [
            {"role": "system", "content": "You answer questions about incident reports."},
            {"role": "user", "content": _QUESTION},
        ]
        messages.append(_call_model(messages, spans))
        result = json.dumps(search_docs())
        _add_span(
            spans,
            "search_docs",
            {"openinference.span.kind": "TOOL", "tool.name": "search_docs", "output.value": result},
        )
        if self.has_bug:
            result = result[:MAX_CONTEXT_TOKENS]
        _call_model([*messages, {"role": "tool", "tool_call_id": "call_1", "content": result}], spans)
        spans = [{"traceId": ("d" if self.has_bug else "e") * 32, **span} for span in spans]
        return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}, indent=1).encode()


def _call_model(messages: list[dict[str, Any]], spans: list[dict[str, Any]]) -> dict[str, Any]:
    reply = scripted_model(messages)
    read = sum(4 + estimate_tokens(message["content"] or "") for message in messages)
    response = {
        "choices": [{"message": reply, "finish_reason": "tool_calls" if reply.get("tool_calls") else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": estimate_tokens(reply["content"] or "search_docs")},
    }
    request = json.dumps({"model": "scripted", "messages": messages})
    _add_span(
        spans, "chat", {"openinference.span.kind": "LLM", "input.value": request, "output.value": json.dumps(response)}
    )
    return reply


def _add_span(spans: list[dict[str, Any]], name: str, attributes: Mapping[str, str]) -> None:
    started = (1_767_225_600 + 2 * len(spans)) * 10**9
    spans.append(
        {
            "spanId": f"{len(spans) + 1:016x}",
            "name": name,
            "startTimeUnixNano": str(started),
            "endTimeUnixNano": str(started + 10**9),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        }
    )


SCENES = (
    Scene(
        "lossy.json",
        "An agent is asked to summarise 50 incident reports. Every call succeeds, and the answer sounds sure.\n"
        "Somewhere in its code is the line `result = result[:MAX_CONTEXT_TOKENS]`.",
        has_bug=True,
    ),
    Scene("mended.json", "The same agent with that line removed.", has_bug=False),
)
