"""Typed access to JSON from outside, where any field may hold anything."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from unsilent.text.jsontext import dumps

Json = dict[str, Any]

_MAX_COUNT = 10**15


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_str(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_id(value: Any) -> str | None:
    return (value or None) if isinstance(value, str) else str(value) if type(value) is int else None


def as_count(value: Any) -> int | None:
    """A whole number from zero up, also when written as `512.0` or `"512"`."""
    if type(value) is int:
        return value if 0 <= value < _MAX_COUNT else None
    if isinstance(value, str):
        return int(value) if value.isdecimal() and len(value) < 16 else None
    return int(value) if type(value) is float and 0 <= value < _MAX_COUNT and value.is_integer() else None


def as_text(value: Any) -> str:
    """A string as it is, nothing as the empty string, and any other value as JSON."""
    return "" if value is None else value if isinstance(value, str) else dumps(value)


def dicts(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def one_or_many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def first(mapping: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first of `keys` that has one."""
    for key in keys:
        if (value := mapping.get(key)) is not None:
            return value
    return None


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    for key in _keys_of(path):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def present(mapping: Json) -> Json:
    return {key: value for key, value in mapping.items() if value is not None}


def either_case(holder: Any, camel_case: str) -> Any:
    """A field of a protobuf message, which JSON may spell in camelCase or in snake_case."""
    fields = as_dict(holder)
    return fields[camel_case] if camel_case in fields else fields.get(_snake_case(camel_case))


@lru_cache(maxsize=1024)
def _keys_of(path: str) -> list[str]:
    return path.split(".")


@cache
def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
