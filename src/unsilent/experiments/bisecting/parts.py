"""The parts of a request's body, in any API."""

from collections.abc import Iterator, Sequence
from typing import Any

Path = tuple[str | int, ...]

MAX_DEPTH = 12
CONVERSATIONS = ("messages", "input", "contents")
# Without these a request is another request, or its reply has no bound on its cost.
_KEPT = frozenset(
    {"model", "role", "type", "max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"}
    | {"num_predict", *CONVERSATIONS}
)
_PAIRING = frozenset({"id", "call_id", "tool_call_id", "tool_use_id", "tool_calls", "name"})


def calls_with_results(messages: Sequence[Any]) -> list[list[Any]]:
    turns: list[list[Any]] = []
    for message in messages:
        follows = turns and _type(turns[-1][-1]).endswith(("_call", "reasoning"))
        if turns and (follows or _is_result(message)):
            turns[-1].append(message)
        else:
            turns.append([message])
    return turns


def _type(item: Any) -> str:
    return str(item.get("type", "")) if isinstance(item, dict) else ""


def _is_result(message: Any) -> bool:
    if not isinstance(message, dict):
        return False
    parts = message.get("content") or message.get("parts")
    blocks = [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
    return (
        message.get("role") in ("tool", "function")
        or _type(message).endswith("_call_output")
        or any(_type(b) == "tool_result" or "functionResponse" in b or "function_response" in b for b in blocks)
    )


def is_kept(name: str, value: Any, path: Path) -> bool:
    if path and path[0] in CONVERSATIONS:
        return name in _KEPT or name in _PAIRING
    holds_cap = isinstance(value, dict) and not path and any(inner in _KEPT - {"type", "role"} for inner in value)
    return holds_cap or (name in _KEPT and (name != "type" or len(path) <= 2))


def texts_in(value: Any, path: Path) -> Iterator[Path]:
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict | list) and len(path) <= MAX_DEPTH:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            is_name = isinstance(inner, str) and (key in _PAIRING or key in _KEPT) and key != "input"
            if not is_name:
                yield from texts_in(inner, (*path, key))


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def with_value(value: Any, path: Path, new: Any) -> Any:
    if not path:
        return new
    changed = value.copy()
    changed[path[0]] = with_value(value[path[0]], path[1:], new)
    return changed
