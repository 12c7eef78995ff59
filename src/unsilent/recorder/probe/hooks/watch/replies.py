"""The tool calls in a model's reply, as it arrives. Only lines that may hold one are parsed."""

from __future__ import annotations

import json
import re
from itertools import pairwise

from ...calls import TOOL_CUES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_SIGN = re.compile(rb"tool(?:_call|_use|Use)|function_?[cC]all|partial_json")
# Two patterns, since one that starts with a literal scans a long request ten times as fast.
_TEXT_PROTOCOLS = re.compile(rb"Action[ \d]{0,4}(?::|Input)"), re.compile(rb"_call(?:>|\\u003e)")
_ACTION = re.compile(r"^[ *]*Action[ \d*]*:[ *`]*([\w.-]+)`?(?:\s*[ *]Action[ \d]*Input[ *]*:|\s*Action Input:)?", re.M)
_TAG = re.compile(r"<tool_call>\s*(?:<function=([\w.-]+)>)?")
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>([^<]*)")
_MAX_TEXT_CALLS = 100
_AWS_HEAD_BYTES = 200
_decode_start = json.JSONDecoder().raw_decode


class Asked:
    """One call that the model has asked for."""

    def __init__(self, name: str, call_id: object, given: object) -> None:
        self.name, self.given = name, given
        self.id = call_id if isinstance(call_id, str) and call_id else None

    @property
    def arguments(self) -> object:
        """Text that is no JSON stays text."""
        parsed = _parsed(self.given) if isinstance(self.given, str) else None
        return self.given if parsed is None else parsed


class Reply:
    def __init__(self) -> None:
        self.asked: list[Asked] = []
        self._places: dict[object, Asked] = {}

    def feed(self, lines: bytes) -> None:
        """Whole lines of a stream. A call is listed once it has a name, and its arguments grow."""
        if _SIGN.search(lines):
            for event in _events(filter(_SIGN.search, lines.splitlines())):
                self._read(event)

    def finish(self, request: bytes, response: bytes, *, streamed: bool) -> None:
        if not self.asked and max(map(response.find, TOOL_CUES)) >= 0 and _SIGN.search(response):
            for event in _whole(response):
                self._read(event)
        # A stream has its words in pieces, so there only the request may show that calls are written out.
        may_be_written = streamed or response.find(b"Action") >= 0 or response.find(b"_call") >= 0
        if not self.asked and may_be_written and (_has_text_protocol(response) or _has_text_protocol(request)):
            self.asked += _written_calls(_said(response))[:_MAX_TEXT_CALLS]

    def _read(self, event: dict[str, Any]) -> None:
        if not self.asked and event.get("type") == "response.completed":  # some proxies send no other event
            event = _dict(event.get("response"))
        for number, message in _messages(event):
            legacy = [{"index": 0, "function": message["function_call"]}] if message.get("function_call") else []
            for call in _dicts(message.get("tool_calls")) + legacy:
                self._read_chat_call(number, call)
            if piece := _dict(message.get("tool_calls")):  # Cohere streams one call in each event
                self._read_chat_call(None, {**piece, "index": number})
        index = str(event.get("index", event.get("output_index", event.get("contentBlockIndex"))))
        for use in _bedrock_uses(event):
            self._add(index, use.get("name"), use.get("toolUseId"), use.get("input"))
        for block in _dicts(event.get("content")) + _dicts([event.get("content_block")]):
            if block.get("type") == "tool_use":
                self._add(index, block.get("name"), block.get("id"), block.get("input"))
        for item in _dicts(event.get("output")) + _dicts([event.get("item")]):
            if item.get("type") in ("function_call", "custom_tool_call"):
                self._add(index, item.get("name"), item.get("call_id"), item.get("arguments", item.get("input")))
        if known := self._places.get(index):
            delta = _dict(event.get("delta"))
            _extend(known, delta.get("partial_json") or _dict(delta.get("toolUse")).get("input"))
            if event.get("type") == "response.function_call_arguments.done":
                known.given = event.get("arguments")
        for part in _parts(event):
            call = _dict(part.get("functionCall"))
            self._add(None, call.get("name"), call.get("id"), call.get("args"))

    def _read_chat_call(self, choice: object, call: dict[str, Any]) -> None:
        function, place = _dict(call.get("function") or call.get("custom")) or call, f"{choice}/{call.get('index')}"
        name, known = function.get("name"), self._places.get(place)
        given = function.get("arguments", function.get("input"))
        # Some servers repeat the name in every piece, and some give all their calls the same index.
        is_another = call.get("id") != known.id if known and call.get("id") else call.get("index") is None
        if known is None or (name and is_another):
            self._add(place, name, call.get("id"), given)
        else:
            _extend(known, given)

    def _add(self, place: object, name: object, call_id: object, given: object) -> None:
        if isinstance(name, str) and name:
            known = self._places.get(place)
            if known and known.id and known.id == call_id:
                known.given = given
            else:
                self._places[place] = Asked(name, call_id, given)
                self.asked.append(self._places[place])


def _has_text_protocol(body: bytes) -> bool:
    return any(sign.search(body) for sign in _TEXT_PROTOCOLS)


def _extend(asked: Asked, piece: object) -> None:
    if isinstance(piece, str) and piece:
        so_far = asked.given if isinstance(asked.given, str) else ""
        is_cumulative = len(so_far) > 1 and piece.startswith(so_far)  # as DashScope's streams are by default
        asked.given = piece if is_cumulative else so_far + piece


def _written_calls(text: str) -> list[Asked]:
    """ReAct's `Action:`, and the `<tool_call>` of Qwen and Hermes with JSON or parameters inside."""
    found = []
    for tag in list(_TAG.finditer(text))[:_MAX_TEXT_CALLS]:
        body = text[tag.end() :].partition("</tool_call>")[0]
        call = {"name": tag[1], "arguments": dict(_PARAMETER.findall(body))} if tag[1] else _dict(_value_at(body))
        if isinstance(name := call.get("name"), str):
            found.append(Asked(name, None, call.get("arguments")))
    for action in list(_ACTION.finditer(text))[:_MAX_TEXT_CALLS]:
        rest = text[action.end() :].lstrip(" :\n")
        line = rest.partition("\n")[0].strip()
        is_bracketed = text[action.end() : action.end() + 1] in ("[", "(")
        found.append(Asked(action[1], None, line[1:-1] if is_bracketed else _value_at(rest) or line))
    return found


def _value_at(text: str) -> object:
    try:
        return _decode_start(text)[0] if text.startswith(("{", '"')) else None
    except (ValueError, RecursionError):
        return None


def _messages(event: dict[str, Any]) -> Iterator[tuple[object, dict[str, Any]]]:
    """Of OpenAI's chat, DashScope, Ollama, Cohere and Bedrock, with the number of the choice."""
    holder = _dict(event.get("output")) or event
    for choice in _dicts(holder.get("choices")) or [holder]:
        delta = _dict(choice.get("delta"))
        yield choice.get("index"), _dict(choice.get("message")) or _dict(delta.get("message")) or delta


def _bedrock_uses(event: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = _dicts(_dict(_dict(event.get("output")).get("message")).get("content")) + _dicts([event.get("start")])
    return [use for use in _dicts([block.get("toolUse") for block in blocks]) if use.get("type") != "server_tool_use"]


def _parts(event: dict[str, Any]) -> list[dict[str, Any]]:
    contents = (_dict(candidate.get("content")) for candidate in _dicts(event.get("candidates")))
    return [part for content in contents for part in _dicts(content.get("parts"))]


def _said(response: bytes) -> str:
    pieces = [piece for event in _whole(response) for piece in _texts(event) if isinstance(piece, str) and piece]
    is_cumulative = len(pieces) > 2 and all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    return pieces[-1] if is_cumulative else "".join(pieces)


def _texts(event: dict[str, Any]) -> Iterator[object]:
    blocks = _dicts(event.get("choices")) + _parts(event) + [_dict(event.get("output"))]
    messages = [message for _, message in _messages(event)]
    blocks += [message for message in messages if not message.get("content")]
    for holder in (event, *_dicts(event.get("output")), *messages):
        yield (content := holder.get("content"))
        blocks += _dicts(content) + _dicts([content])
    yield from (block.get("text") for block in blocks)
    yield event.get("delta") if event.get("type") == "response.output_text.delta" else event.get("response")


def _whole(response: bytes) -> list[dict[str, Any]]:
    if response.find(b":event-type\x07", 0, _AWS_HEAD_BYTES) >= 0:
        return _dicts(list(map(_parsed, _aws_payloads(response))))
    value = _parsed(response)
    return _events(iter(response.split(b"\n"))) if value is None else _dicts(value) or _dicts([value])


def _aws_payloads(stream: bytes) -> Iterator[bytes]:
    """Each frame: its length, that of its headers, a checksum, the headers, the payload and a checksum."""
    start = 0
    while (length := int.from_bytes(stream[start : start + 4], "big")) >= 16:
        yield stream[start + 12 + int.from_bytes(stream[start + 4 : start + 8], "big") : start + length - 4]
        start += length


def _events(lines: Iterator[bytes]) -> list[dict[str, Any]]:
    return _dicts([_parsed(line.removeprefix(b"data:")) for line in lines if line.startswith((b"data:", b"{"))])


def _parsed(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _dicts(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
