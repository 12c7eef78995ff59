"""Seeing functions start and end before Python 3.12.

A profile hook slows every call in its thread, so it is on only while a tool is awaited there. The tool itself is then
followed by a trace function on its one frame, which costs much less and also sees exceptions. Neither is set where
somebody else has one, and only our own is ever removed.
"""

from __future__ import annotations

import sys
from _thread import _local

from ... import link, scope
from ...safety import guard
from . import crossings, exits, matching, running, turns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .running import Running
    from .turns import Turn

MAX_EVENTS = 3_000_000
"""Calls and returns that are slowed for the sake of one reply or generator. Waiting for a person uses none."""
MAX_MISSES = 5
"""A name that is never found, such as that of a schema for structured output, is then no longer looked for."""
_EVENTS_PER_REVIEW = 2000
_ALWAYS_COPIES_LOCALS = sys.version_info < (3, 11)
_ignore_call: Any = ().__init__  # type: ignore[misc]  # takes anything and returns None, without a Python frame

_watching = guard("watching a function")
_is_named: dict[str, bool] = {}
_local_state = _local()
_has_complained = _has_stopped = False


def wanted(key: str, is_new: bool) -> None:
    if is_new:
        _is_named.clear()
    crossings.install(review)
    review()


def review() -> None:
    """Turn this thread's hook on or off, as the running code needs."""
    state = getattr(_local_state, "state", None)
    if state is None and not (matching.entries or running.by_frame or turns.any_waiting()):
        return
    if state is None:
        state = _local_state.state = _Thread()
    here = scope.current()
    for turn in turns.within_reach(here):
        state.turns.setdefault(turn, state.events)
    for one in list(running.by_frame.values()):
        if one.is_generator and one.step.run is here.live_run:
            state.open.setdefault(one, state.events)
    state.adjust()


def stop() -> None:
    global _has_stopped
    _has_stopped = True
    review()


class _Thread:
    def __init__(self) -> None:
        self.events = 0
        self.turns: dict[Turn, int] = {}
        self.open: dict[Running, int] = {}
        """Each with the count of events when it began to wait."""
        self.hook = _make_hook(self)

    def adjust(self) -> None:
        global _has_complained
        self.turns = {turn: since for turn, since in self.turns.items() if not turn.is_answered}
        for one in self._needing_the_hook():
            if self.events - self.open[one] > MAX_EVENTS and not matching.entries:
                one.vanished("following the function any longer would have slowed the program")
        self.open = {one: since for one, since in self.open.items() if not one.step.ended}
        if sys.gettrace() is _ignore_call and (_has_stopped or not any(one.is_traced for one in self.open)):
            sys.settrace(None)
        is_needed = not _has_stopped and bool(matching.entries or self._needing_the_hook() or self._awaits_a_tool())
        if sys.getprofile() is (None if is_needed else self.hook):
            sys.setprofile(self.hook if is_needed else None)
        elif is_needed and sys.getprofile() is not self.hook and not _has_complained:
            _has_complained = True
            link.count_loss(None, "functions cannot be watched beside a profiler before Python 3.12")

    def _needing_the_hook(self) -> list[Running]:
        waiting = (one for one in self.open if not one.is_traced or (one.is_generator and not one.is_inside))
        return [one for one in waiting if not one.step.ended]

    def _awaits_a_tool(self) -> bool:
        # While a plain function runs, the thread cannot start another call of the same reply.
        is_shared = "gevent" in sys.modules or "eventlet" in sys.modules
        busy = [one.started for one in self.open if one.is_inside and not (one.is_async or is_shared)]
        return any(
            key in matching.seen or (key not in matching.seen_by_others and matching.misses.get(key, 0) < MAX_MISSES)
            for turn, since in self.turns.items()
            if self.events - since <= MAX_EVENTS and turn.made >= max(busy, default=0)
            if not (turn.run and turn.run.ended)
            for key in list(turn.waiting.values())
        )

    def called(self, frame: FrameType) -> None:
        name = frame.f_code.co_name
        if name not in _is_named:
            _is_named[name] = matching.is_named(name)
        if not matching.is_candidate(frame.f_code):
            return
        if exits.is_starting(frame):
            running.forget(frame)
            watched = matching.start(frame)
        elif watched := running.in_frame(frame):
            watched.enter()
        if watched:
            self.open[watched] = self.events
            self._trace(frame, watched)
            self.adjust()

    def _trace(self, frame: FrameType, watched: Running) -> None:
        watched.is_traced = sys.gettrace() is None or sys.gettrace() is _ignore_call
        if watched.is_traced:
            sys.settrace(_ignore_call)
            if frame.f_trace is None:
                frame.f_trace_lines, frame.f_trace = False, _Tracer(watched)


class _Tracer(running.Witness):
    error: BaseException | None = None
    thrown_at = -1

    def __call__(self, frame: FrameType, event: str, argument: Any) -> None:
        with _watching:
            if event == "exception" and not issubclass(argument[0], StopAsyncIteration | StopIteration):
                self.error, self.thrown_at = argument[1], frame.f_lasti
                if argument[1].__traceback__ is None:  # it is set only once the exception is caught
                    argument[1].__traceback__ = argument[2]
            elif event == "return" and not self.watched.step.ended:
                error, self.error, thrown_at, self.thrown_at = self.error, None, self.thrown_at, -1
                if exits.report(self.watched, frame, argument, error, thrown_at) or self.watched.is_generator:
                    review()
                else:
                    self.error = error  # it may be waiting in a `finally`
        frame.f_locals  # noqa: B018 - see the hook


def _make_hook(state: _Thread) -> Callable[[FrameType, str, Any], None]:
    left, is_named, by_frame = _EVENTS_PER_REVIEW, _is_named, running.by_frame

    def hook(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal left
        left -= 1
        copies_locals = _ALWAYS_COPIES_LOCALS
        if event == "call" and is_named.get(frame.f_code.co_name, True):
            with _watching:
                state.called(frame)
            copies_locals = copies_locals or is_named.get(frame.f_code.co_name, True)
        elif by_frame and event == "return" and id(frame) in by_frame:
            with _watching:
                if (watched := running.in_frame(frame)) and not watched.is_traced:
                    exits.report(watched, frame, argument, None, -1)
                    state.adjust()
        if left <= 0:
            left = _EVENTS_PER_REVIEW
            state.events += left
            with _watching:
                state.adjust()
        if copies_locals and (frame.f_code.co_freevars or frame.f_code.co_cellvars):
            # Python is about to write its copy of the locals back. A stale copy would undo what other threads have
            # meanwhile done to shared variables, so take a fresh one last of all.
            frame.f_locals  # noqa: B018

    return hook
