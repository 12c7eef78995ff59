"""What a server would refuse in a request's messages: OpenAI's Chat Completions and Responses, and Anthropic's."""

from collections.abc import Iterator
from typing import Any

Problem = tuple[str, str]
"""Its kind, and its words."""

_ROLES = ("system", "developer", "user", "assistant", "tool", "function", "ipython")
_TEXT_PARTS = ("text", "input_text", "output_text")
_TYPE_NAMES = {dict: "an object", list: "a list", str: "text", type(None): "null", bool: "a boolean"}


def history_problems(body: dict[str, Any]) -> Iterator[Problem]:
    """`body` holds JSON values only."""
    field = "input" if "input" in body and "messages" not in body else "messages"
    items, is_continued = body.get(field), bool(body.get("previous_response_id") or body.get("conversation"))
    if field == "input" and isinstance(items, str):
        yield from _content(items, field)
    elif not isinstance(items, list):
        yield _wrong(field, items, "a list")
    elif not items and not is_continued:
        yield "empty-content", f"{field} is empty"
    else:
        paths = [(f"{field}[{number}]", item) for number, item in enumerate(items)]
        yield from (_wrong(path, item, "an object") for path, item in paths if not isinstance(item, dict))
        objects = [(path, item) for path, item in paths if isinstance(item, dict)]
        yield from _items(objects, is_continued) if field == "input" else _messages(objects)


def _messages(messages: list[tuple[str, dict[str, Any]]]) -> Iterator[Problem]:
    """Results must follow their calls at once, before anything else is said."""
    waiting: list[tuple[str, str]] = []
    role = None
    for path, message in messages:
        yield from _message(message, path)
        if role == "user" and message.get("role") != "user":
            yield from _unanswered(waiting)
        role, parts = message.get("role"), _objects(message.get("content"))
        if role == "tool":
            yield from _answer(waiting, message.get("tool_call_id"), path)
            continue
        for part in parts or [{}]:
            if part.get("type") == "tool_result":
                yield from _answer(waiting, part.get("tool_use_id"), path)
            else:
                yield from _unanswered(waiting)
        calls = [*_objects(message.get("tool_calls")), *(part for part in parts if part.get("type") == "tool_use")]
        waiting += [(str(call.get("id")), path) for call in calls]
    yield from _unanswered(waiting)


def _items(items: list[tuple[str, dict[str, Any]]], is_continued: bool) -> Iterator[Problem]:
    waiting: list[tuple[str, str]] = []
    for path, item in items:
        if item.get("type") == "function_call":
            waiting.append((str(item.get("call_id")), path))
            yield from _arguments(item, path)
        elif item.get("type") == "function_call_output":
            yield from _content(item.get("output"), f"{path}.output", may_be_empty=True)
            orphans = _answer(waiting, item.get("call_id"), path)
            yield from () if is_continued else orphans  # the server holds the call
        elif item.get("type", "message") == "message":
            yield from _message(item, path)
        is_continued |= item.get("type") == "item_reference"
    yield from _unanswered(waiting)


def _answer(waiting: list[tuple[str, str]], call_id: object, path: str) -> list[Problem]:
    if call := next((call for call in waiting if call[0] == str(call_id)), None):
        waiting.remove(call)
        return []
    return [("result-without-call", f"{path} is a result for {call_id}, and no such call is waiting for one")]


def _unanswered(waiting: list[tuple[str, str]]) -> Iterator[Problem]:
    yield from (
        ("call-without-result", f"the call {id_} in {path} is not followed by a result") for id_, path in waiting
    )
    waiting.clear()


def _message(message: dict[str, Any], path: str) -> Iterator[Problem]:
    role, content = message.get("role"), message.get("content")
    if role not in _ROLES:
        yield "wrong-type", f"{path}.role is {role!r}, which is no role"
    for number, call in enumerate(_objects(message.get("tool_calls"))):
        if isinstance(function := call.get("function"), dict) and "id" in call:  # Ollama's own API takes an object
            yield from _arguments(function, f"{path}.tool_calls[{number}].function")
    has_more = any(message.get(field) for field in ("tool_calls", "function_call", "refusal", "audio", "images"))
    if content is not None or not has_more:
        yield from _content(content, f"{path}.content", may_be_empty=has_more or role in ("tool", "function"))


def _arguments(call: dict[str, Any], path: str) -> Iterator[Problem]:
    if not isinstance(arguments := call.get("arguments"), str):
        yield _wrong(f"{path}.arguments", arguments, "JSON text")


def _content(content: Any, path: str, *, may_be_empty: bool = False) -> Iterator[Problem]:
    if not isinstance(content, str | list):
        yield _wrong(path, content, "text or a list of parts")
    elif not may_be_empty and not (content.strip() if isinstance(content, str) else content):
        yield "empty-content", f"{path} is empty"
    for number, part in enumerate(content if isinstance(content, list) else ()):
        here = f"{path}[{number}]"
        if not isinstance(part, dict) or "type" not in part:
            yield _wrong(here, part, "a part with a `type`")
        elif part["type"] in _TEXT_PARTS and not isinstance(part.get("text"), str):
            yield _wrong(f"{here}.text", part.get("text"), "text")
        elif part["type"] in _TEXT_PARTS:
            yield from _content(part["text"], f"{here}.text", may_be_empty=may_be_empty)
        elif part["type"] == "tool_result":
            yield from _content(part.get("content", ""), f"{here}.content", may_be_empty=True)
        elif part["type"] == "tool_use" and not isinstance(part.get("input"), dict):
            yield _wrong(f"{here}.input", part.get("input"), "an object")


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _wrong(path: str, value: Any, wanted: str) -> Problem:
    return "wrong-type", f"{path} is {_TYPE_NAMES.get(type(value), 'a number')}, and must be {wanted}"
