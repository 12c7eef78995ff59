"""What was worked out from a message's text, kept for the next run, which often begins with the same history.

Only a worker turns this on: within one run, a message is already read once.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

MIN_CHARS = 200
"""Looking a shorter text up saves too little."""
_ENTRY_BYTES = 200
_Value = TypeVar("_Value")
_Weigh = Callable[[Any], int] | None


class _Memory:
    """Two generations: what was not asked for in the older goes when the newer is full."""

    def __init__(self) -> None:
        self.room = self.used = 0
        self.newer: dict[str, dict[object, Any]] = {}
        self.older: dict[str, dict[object, Any]] = {}

    def recall(self, text: str, work: Callable[[str], _Value], growth: int, weigh: _Weigh) -> _Value:
        if (known := self.newer.get(text)) is not None and work in known:
            value: _Value = known[work]
            return value
        earlier = self.older.get(text, {})
        value = earlier[work] if work in earlier else work(text)
        size = len(text) * (1 if text.isascii() else 3)
        if (cost := _ENTRY_BYTES + size * growth + (weigh(value) if weigh else 0)) + size > self.room:
            return value
        if self.used + cost + size > self.room:
            self.older, self.newer, self.used = self.newer, {}, 0
        self.used += cost + (0 if text in self.newer else size)
        self.newer.setdefault(text, {})[work] = value
        return value


_MEMORY = _Memory()


def remember_up_to(most_bytes: int) -> None:
    """About that many, for the whole process. It forgets all; with 0 it keeps nothing, as at the start."""
    _MEMORY.room, _MEMORY.used, _MEMORY.newer, _MEMORY.older = most_bytes // 2, 0, {}, {}


def remembered(growth: int = 0, weigh: _Weigh = None) -> Callable[[Callable[[str], _Value]], Callable[[str], _Value]]:
    """For a function of the text alone, whose value nobody changes.

    That takes up to `growth` times the text's room, and as many bytes more as `weigh` says of it.
    """

    def decorated(work: Callable[[str], _Value]) -> Callable[[str], _Value]:
        @wraps(work)
        def recalling(text: str) -> _Value:
            if _MEMORY.room and len(text) >= MIN_CHARS:
                return _MEMORY.recall(text, work, growth, weigh)
            return work(text)

        return recalling

    return decorated
