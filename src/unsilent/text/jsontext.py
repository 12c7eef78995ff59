"""JSON as traces really hold it."""

import gc
import json
from typing import Any

import msgspec

MAX_DEPTH = 200
"""Of arrays and objects. It leaves room on Python's stack for any reader that walks a value."""
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def loads(text: str | bytes) -> Any:
    """Parse JSON, NaN and lone surrogates included. Raises `ValueError`, a `json.JSONDecodeError` if it has a place."""
    try:
        try:
            value = msgspec.json.decode(text)
        except (ValueError, msgspec.DecodeError):
            value = json.loads(text, strict=False)
        return value if len(text) <= 2 * MAX_DEPTH else shallow(value)
    except RecursionError:
        raise ValueError(f"JSON is nested too deeply; the limit is {MAX_DEPTH} levels") from None


def shallow(value: Any) -> Any:
    """The parsed value. Raises `RecursionError` past the limit, as a parser does at a depth that varies with Python."""
    level = [value]
    for _ in range(MAX_DEPTH):
        if not (level := gc.get_referents(*level)):  # the items of all lists and dicts, at the speed of C
            return value
    if any(isinstance(item, list | dict) for item in level):
        raise RecursionError
    return value


def parsed(text: str | None) -> Any:
    """The object or array that `text` holds, or None."""
    if not text or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return loads(text)
    except ValueError:
        return None


def dumps(value: Any) -> str:
    return _ENCODER.encode(value)
