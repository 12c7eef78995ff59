"""The part of a JSON object that was written before its file was cut off."""

import json
import re

from unsilent.protocols.values import Json

_MAX_DEPTH = 8
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*("?)|[\[\]{}]', re.DOTALL)


def salvage(text: str) -> Json | None:
    """`text` opens an object and never closes it. It is read up to the last whole element of an array.

    An element that was begun is left out, since half a message would pass for a whole one. The exception is an element
    that holds a list of whole objects, as a run holds its messages.
    """
    closers: list[str] = []
    end, closing = 0, ""
    for token in _TOKEN.finditer(text):
        mark = text[token.start()]
        if mark in "[{":
            closers.append("]" if mark == "[" else "}")
        elif mark != '"':
            if len(closers) < 2:
                return None
            closers.pop()
            if mark == "}" and closers[-1] == "]" and len(closers) < _MAX_DEPTH:
                end, closing = token.end(), "".join(reversed(closers))
    try:
        value = json.loads(text[:end] + closing, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
