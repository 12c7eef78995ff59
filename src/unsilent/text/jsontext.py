"""JSON as traces really hold it."""

import json
from typing import Any

import msgspec


def loads(text: str | bytes) -> Any:
    """Parse JSON, NaN and lone surrogates included. Raises `ValueError`, a `json.JSONDecodeError` if it has a place."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None


def parsed(text: str | None) -> Any:
    """The object or array that `text` holds, or None."""
    if not text or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return loads(text)
    except ValueError:
        return None


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
