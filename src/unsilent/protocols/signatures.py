"""The opaque proof of its reasoning that a model hands out with a tool call, and wants back.

It is kept off `Message`, so that a reply and its copy without the proof stay equal.
"""

from typing import Any

from unsilent.protocols.messages import read_role
from unsilent.protocols.values import Json, as_list, as_str, dicts, first

_FIELDS = frozenset(
    {"signature", "thoughtSignature", "thought_signature", "thought_signatures", "encrypted_content", "redactedContent"}
)
_BLOCKS = ("reasoning", "redacted_thinking", "reasoning.encrypted", "item_reference")
# Only the API's own structure is entered: a tool's arguments may have a field called `signature`.
_HOLDERS = frozenset((
    "choices", "candidates", "output", "item", "message", "delta", "content", "content_block", "parts", "tool_calls",
    "function", "extra_content", "google", "provider_specific_fields", "thinking_blocks", "reasoning_details",
    "contentBlockDelta", "reasoningContent", "reasoningText",
))  # fmt: skip
_MAX_DEPTH = 10


def holds_signature(value: Any, depth: int = _MAX_DEPTH) -> bool:
    """`value` is a response, the chunks of a stream, or part of a request."""
    if not depth or not isinstance(value, dict | list):
        return False
    if isinstance(value, list):
        return any(holds_signature(item, depth - 1) for item in value)
    return value.get("type") in _BLOCKS or any(
        inner if key in _FIELDS else key in _HOLDERS and holds_signature(inner, depth - 1)
        for key, inner in value.items()
    )


def resends_signature(body: Json) -> bool:
    turn: list[Json] = []
    for item in reversed(as_list(first(body, "messages", "contents", "input"))):
        if any(map(_is_the_models, dicts([item]))):
            turn.append(item)
        elif turn:
            break
    return holds_signature(turn)


def _is_the_models(item: Json) -> bool:
    if "role" in item:
        return read_role(item["role"]) == "assistant"
    return "type" in item and not as_str(item["type"]).endswith("_output")
