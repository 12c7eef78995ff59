"""The fields or lines in which two values differ."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from msgspec import Struct

from unsilent.report.diff.noise import as_key
from unsilent.text.jsontext import dumps

_CONTEXT_CHARS, _SHOWN_CHARS = 24, 300
_MAX_ALIGNED = 2000


class Change(Struct, frozen=True):
    path: str
    """Such as `items[2].price` or `line 4`; empty for the whole value."""
    a: str | None
    b: str | None
    """None where that run has no such field or line."""


def changes(a: Any, b: Any, path: str = "") -> Iterator[Change]:
    if as_key([a]) == as_key([b]):
        return
    if isinstance(a, dict) and isinstance(b, dict):
        for name in a | b:
            inner = f"{path}.{name}" if path else name
            if name in a and name in b:
                yield from changes(a[name], b[name], inner)
            else:
                yield Change(inner, *(_shown(side[name]) if name in side else None for side in (a, b)))
    elif isinstance(a, list) and isinstance(b, list):
        for i, j in aligned([as_key(item) for item in a], [as_key(item) for item in b], only_changes=True):
            if i is not None and j is not None:
                yield from changes(a[i], b[j], f"{path}[{i}]")
            else:
                sides = (None if i is None else _shown(a[i]), None if j is None else _shown(b[j]))
                yield Change(f"{path}[{j if i is None else i}]", *sides)
    elif isinstance(a, str) and isinstance(b, str):
        if min(len(a), len(b)) > _SHOWN_CHARS and (a.startswith(b) or b.startswith(a)):
            end = min(len(a), len(b))
            place = ", ".join(filter(None, [path, f"after character {end:,}"]))
            yield Change(place, _cut(a[end:]) or None, _cut(b[end:]) or None)
        else:
            yield from _lines(a.split("\n"), b.split("\n"), path)
    else:
        yield Change(path, _shown(a), _shown(b))


def _lines(a: list[str], b: list[str], path: str) -> Iterator[Change]:
    for i, j in aligned(a, b, only_changes=True):
        line = f"line {((j or 0) if i is None else i) + 1}" if len(a) + len(b) > 2 else ""
        one, other = None if i is None else a[i], None if j is None else b[j]
        start = max(0, shared_start(one or "", other or "") - _CONTEXT_CHARS)
        start *= start > _CONTEXT_CHARS
        sides = (None if text is None else "..." * bool(start) + _cut(text[start:]) for text in (one, other))
        yield Change(", ".join(filter(None, [path, line])), *sides)


def aligned(a: list[str], b: list[str], *, only_changes: bool) -> Iterator[tuple[int | None, int | None]]:
    """Positions that go together. A shared start stays together, and very long lists are paired in order."""
    start = shared_start(a, b)
    blocks = [("equal", 0, start, 0, start)]
    if max(len(a), len(b)) - start > _MAX_ALIGNED:
        blocks.append(("replace", start, len(a), start, len(b)))
    else:
        matcher = SequenceMatcher(None, a[start:], b[start:])
        blocks += [(tag, i + start, k + start, j + start, m + start) for tag, i, k, j, m in matcher.get_opcodes()]
    for _, i, i_end, j, j_end in blocks:
        for n in range(max(i_end - i, j_end - j)):
            one, other = i + n if i + n < i_end else None, j + n if j + n < j_end else None
            if not only_changes or one is None or other is None or a[one] != b[other]:
                yield one, other


def shared_start(a: Sequence[str], b: Sequence[str]) -> int:
    return next((n for n, (one, other) in enumerate(zip(a, b, strict=False)) if one != other), min(len(a), len(b)))


def _shown(value: Any) -> str:
    return _cut(dumps(value))


def _cut(text: str) -> str:
    return text[:_SHOWN_CHARS] + "..." * (len(text) > _SHOWN_CHARS)
