"""An OTLP trace, written by hand with fixed times and ids."""

import json
from collections.abc import Mapping
from typing import Any

from unsilent.text.tokens import estimate_tokens


class Trace:
    def __init__(self, id: str) -> None:
        self._id = id
        self._spans: list[dict[str, Any]] = []

    def model_call(self, messages: list[dict[str, Any]], reply: dict[str, Any]) -> dict[str, Any]:
        read = sum(4 + estimate_tokens(message["content"] or "") for message in messages)
        written = estimate_tokens(reply["content"] or reply["tool_calls"][0]["function"]["name"])
        response = {
            "choices": [{"message": reply, "finish_reason": "tool_calls" if reply.get("tool_calls") else "stop"}],
            "usage": {"prompt_tokens": read, "completion_tokens": written},
        }
        request = json.dumps({"model": "scripted", "messages": messages})
        self._add("chat", "LLM", {"input.value": request, "output.value": json.dumps(response)})
        return reply

    def tool_call(self, name: str, result: str, arguments: str = "") -> None:
        given = {"input.value": arguments} if arguments else {}
        self._add(name, "TOOL", {"tool.name": name, **given, "output.value": result})

    def as_otlp(self) -> bytes:
        return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": self._spans}]}]}, indent=1).encode()

    def _add(self, name: str, kind: str, attributes: Mapping[str, str]) -> None:
        started = (1_767_225_600 + 2 * len(self._spans)) * 10**9
        attributes = {"openinference.span.kind": kind, **attributes}
        self._spans.append(
            {
                "traceId": self._id,
                "spanId": f"{len(self._spans) + 1:016x}",
                "name": name,
                "startTimeUnixNano": str(started),
                "endTimeUnixNano": str(started + 10**9),
                "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
            }
        )
