"""A call that is being watched, from its start to its end. Its frame is not kept, since that would keep its locals."""

from __future__ import annotations

from gc import get_referents
from time import monotonic

from ... import scope, values
from ...safety import guard
from . import turns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from ...steps import Step
    from .replies import Asked
    from .turns import Turn

MAX_YIELDS = 200_000
_GENERATOR, _COROUTINE, _ASYNC_GENERATOR = 0x20, 0x80, 0x200

by_frame: dict[int, Running] = {}


def in_frame(frame: FrameType) -> Running | None:
    found = by_frame.get(id(frame))
    return found if found and found.code is frame.f_code else None


def forget(frame: FrameType) -> None:
    """A frame that is only starting has the address of one that went without a word."""
    if stale := by_frame.get(id(frame)):
        stale.vanished()


class Running:
    def __init__(self, frame: FrameType, step: Step, call: tuple[Turn, Asked] | None) -> None:
        self.step, self.call, self.code, self.started = step, call, frame.f_code, monotonic()
        self.is_generator = bool(self.code.co_flags & (_GENERATOR | _ASYNC_GENERATOR))
        self.is_async = bool(self.code.co_flags & (_COROUTINE | _ASYNC_GENERATOR))
        self.is_inside = self.is_traced = False
        self._address, self._inner = id(frame), (step.inside, turns.latest.get())
        self._outer = self._inner
        self._items: list[Any] = []
        self._yields = 0
        by_frame[self._address] = self
        self.enter()

    def enter(self) -> None:
        """A generator shares its consumer's context, so it is the current step only while it runs."""
        if not self.is_inside:
            self.is_inside = True
            self._outer = (scope.switch(self._inner[0]), turns.latest.get())
            turns.latest.set(self._inner[1])

    def suspended(self, value: object) -> None:
        if self.is_async and type(value).__name__ != "async_generator_wrapped_value":
            return  # an `await`
        self.leave()
        self._yields += 1
        if self._yields <= MAX_YIELDS:
            self._items.append(values.plain(get_referents(value)[0] if self.is_async else value))

    def returned(self, value: object) -> None:
        self._end(None, **(self._yielded() if self.is_generator else {"output": value}))

    def raised(self, error: BaseException) -> None:
        if self.call and isinstance(error, Exception):
            self.call[0].expect(self.call[1])  # the program may try again
        self._end(error, **(self._yielded() if self.is_generator else {}))

    def vanished(self, reason: str = "a debugger, profiler or coverage tool hid how the function ended") -> None:
        """No more will be heard of it."""
        if self.is_generator and not self.is_inside:
            self._end(None, outcome="abandoned", **self._yielded())
        else:
            self._end(None, gaps=[_gap(reason)])

    def _yielded(self) -> dict[str, Any]:
        if self._yields > MAX_YIELDS:
            return {"gaps": [_gap(f"it yielded {self._yields:,} values, and at most {MAX_YIELDS:,} are recorded")]}
        return {"output": self._items}

    def _end(self, error: BaseException | None, **fields: Any) -> None:
        if by_frame.get(self._address) is self:
            del by_frame[self._address]
            self.leave()
            self.step.end(error, **fields)
            self._items = []

    def leave(self) -> None:
        was_inside, self.is_inside = self.is_inside, False
        step = scope.current().step
        while step and step is not self.step:
            step = step.parent
        if was_inside and step:  # a coroutine that was dropped is closed in somebody else's context
            self._inner = (scope.switch(self._outer[0]), turns.latest.get())
            turns.latest.set(self._outer[1])


class Witness:
    """As a frame's `f_trace`, it goes when the frame does. Python may drop a generator without any event."""

    def __init__(self, watched: Running) -> None:
        self.watched = watched

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        return None

    def __del__(self) -> None:
        if not self.watched.step.ended:
            with guard("ending a watched call"):
                self.watched.vanished()


def _gap(reason: str) -> dict[str, str]:
    return {"part": "output", "reason": reason, "remedy": "mark the function with `@unsilent.tool`"}
