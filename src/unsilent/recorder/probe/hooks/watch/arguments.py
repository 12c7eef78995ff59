"""A function's arguments, and whether they are the ones that the model sent."""

from __future__ import annotations

import json
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_VARARGS, _VARKEYWORDS = 0x04, 0x08
_MAX_VALUES, _MAX_DEPTH, _MAX_CHARS, _MAX_JSON_CHARS = 200, 5, 500, 100_000


def arguments_of(frame: FrameType) -> dict[str, Any]:
    code, local = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & _VARARGS)
    skipped = code.co_argcount > 0 and code.co_varnames[0] in ("self", "cls")
    named = {name: local[name] for name in code.co_varnames[skipped:count] if name in local}
    return {**named, **local[code.co_varnames[count]]} if code.co_flags & _VARKEYWORDS else named


def fit_of(asked: object, arguments: dict[str, Any], given: list[str | float]) -> float:
    """Above 0 if the function was given what the model sent, by whatever names and in whatever wrapping.

    Programs clamp numbers and fill in defaults, so where there is text, text decides.
    """
    wanted = values_in(asked)
    if not wanted or not arguments:
        return 0.5
    texts = [value for value in wanted if isinstance(value, str)]
    exact = sum(value in given for value in wanted)
    agreeing = sum(_is_among(value, given) for value in texts or wanted)
    same_names = [(value, arguments.get(name)) for name, value in asked.items()] if isinstance(asked, dict) else []
    differing = sum(
        not all(_is_among(value, given) for value in values_in(theirs))
        for theirs, ours in same_names
        if type(theirs) is str and type(ours) is str
    )
    return agreeing + exact / len(wanted) if agreeing > differing else 0


def _is_among(value: str | float, given: list[str | float]) -> bool:
    """The program may have added to a text, or turned one into a number or back."""
    wanted = _as_text(value)
    may_be_longer = isinstance(value, str) and len(value) > 1
    return any(text.startswith(wanted) if may_be_longer else text == wanted for text in map(_as_text, given))


def _as_text(value: str | float) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def values_in(root: object) -> list[str | float]:
    """The first texts and numbers in it, breadth first. None of the program's code is run."""
    found: list[str | float] = []
    level: list[Any] = [root]
    for _ in range(_MAX_DEPTH):
        inner: list[Any] = []
        for value in level[:_MAX_VALUES]:
            kind = type(value)
            if kind is str and (parsed := _json_object(value)):
                inner += parsed.values()
            elif issubclass(kind, str):
                found += filter(None, [str.strip(value, " \t\r\n\"'")[:_MAX_CHARS].casefold()])
            elif kind in (int, float) and abs(value) < 1e300:
                found.append(value)
            elif str(kind.__module__).partition(".")[0] in ("datetime", "decimal", "pathlib", "uuid"):
                found.append(str(value).casefold())
            elif kind in (list, tuple, set, frozenset):
                inner += islice(value, _MAX_VALUES)
            else:
                inner += islice(dict.values(value if issubclass(kind, dict) else _fields(value)), _MAX_VALUES)
        level = inner
    return found


def _json_object(text: str) -> dict[str, Any]:
    """Some functions take the arguments as the model wrote them."""
    try:
        return dict(json.loads(text)) if text.startswith("{") and len(text) < _MAX_JSON_CHARS else {}
    except (ValueError, RecursionError):
        return {}


def _fields(value: object) -> dict[str, Any]:
    try:
        fields = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return fields if type(fields) is dict else {}
