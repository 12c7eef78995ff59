"""The chunks of a stream: server-sent events, JSON Lines, one JSON array that arrived bit by bit, or AWS events."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from unsilent.protocols.values import Json, as_list, dicts, one_or_many
from unsilent.text.jsontext import parsed, shallow
from unsilent.text.patterns import compiled

# Not `splitlines`: JSON strings may hold U+2028 and the like unescaped.
_LINE_BREAK = compiled(r"\r\n|\r|\n")
_SSE_START = compiled(r"[\s\ufeff]*(?:data|event|id|retry|error|):")
_BETWEEN_VALUES = compiled(r"[\s\ufeff\[\],]*")
_AWS_EVENT = compiled(r":(?:event|exception)-type\x07\x00[\x01-\x1f](\w{1,31})[^{]{0,200}")
_DECODER = json.JSONDecoder(strict=False)


class Stream(Struct):
    chunks: list[Json]
    done: bool = False
    """It carried `[DONE]`."""
    damaged: int = 0
    """Chunks that do not parse although others follow them. A torn last chunk is just where the stream ended."""


def looks_like_stream(body: Any) -> bool:
    """For a response that is text and not one JSON value."""
    if not isinstance(body, str):
        return False
    starts_with_chunk = body.lstrip().startswith("[{") or parsed(body.lstrip().partition("\n")[0]) is not None
    return starts_with_chunk or _SSE_START.match(body) is not None or looks_like_aws_events(body)


def looks_like_aws_events(body: Any) -> bool:
    return isinstance(body, str) and "-type\x07\x00" in body[:200]


def read_stream(raw: Any) -> Stream:
    """`raw` is the stream's text, that text in pieces, or a list of parsed chunks."""
    if isinstance(raw, list) and all(isinstance(piece, str) for piece in raw):
        raw = "".join(raw)
    if not isinstance(raw, str):
        return Stream(dicts(one_or_many(raw)), done="[DONE]" in as_list(raw))
    if looks_like_aws_events(raw):
        return _from_payloads([[payload] for payload in _aws_payloads(raw)])
    if _SSE_START.match(raw):
        return _from_payloads(_sse_payloads(raw))
    lines = [line for line in _LINE_BREAK.split(raw) if line.strip()]
    if lines and isinstance(parsed(lines[0]), dict):
        return _from_payloads([[line] for line in lines])
    return Stream(_leading_objects(raw))


def _sse_payloads(text: str) -> list[list[str]]:
    """The data lines of each event."""
    events: list[list[str]] = [[]]
    for line in _LINE_BREAK.split(text.lstrip("\ufeff")):
        field, _, value = line.strip().partition(":")
        if field == "data":
            events[-1].append(value)
        elif field == "error":  # older llama.cpp
            events += [['{"error":' + value + "}"], []]
        elif not line.strip():
            events.append([])
    return [event for event in events if event]


def _aws_payloads(text: str) -> Iterator[str]:
    """Each under its event's name, as boto3 gives it. The binary lengths around them do not survive in text."""
    _, *parts = _AWS_EVENT.split(text)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        with suppress(ValueError, RecursionError):
            rest = rest[: _DECODER.raw_decode(rest)[1]]
        yield f'{{"{name}":{rest}}}'


def _from_payloads(events: list[list[str]]) -> Stream:
    stream = Stream([])
    unreadable = 0
    for lines in events:
        # One event may span several lines, but some logs drop the blank line between events.
        joined = "\n".join(lines)
        for payload in [joined] if len(lines) > 1 and parsed(joined) is not None else lines:
            if isinstance(chunk := parsed(payload), dict):
                stream.chunks.append(chunk)
            elif payload.strip() == "[DONE]":
                stream.done = True
            else:
                unreadable += payload.lstrip().startswith("{")
                continue
            stream.damaged = unreadable
    return stream


def _leading_objects(text: str) -> list[Json]:
    values: list[Any] = []
    position = 0
    while (between := _BETWEEN_VALUES.match(text, position)) and between.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, between.end())
            values.append(shallow(value))
        except (ValueError, RecursionError):
            break
    return dicts(values)
