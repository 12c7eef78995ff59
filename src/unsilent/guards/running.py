"""Calling and waiting, with a time limit, in a thread's way or an event loop's.

A guard's logic is written once, as a coroutine. With `Blocking` it never suspends, and `_finish` runs it with no loop.
"""

from __future__ import annotations

import inspect
import threading
import time
from collections.abc import Callable, Coroutine
from contextvars import copy_context
from functools import wraps
from typing import Any

from unsilent.guards.errors import ToolError
from unsilent.guards.failures import timed_out

MAX_ABANDONED = 32
_CLEAN_UP_SECONDS = 1.0

Function = Callable[..., Any]


class _Outcome:
    """Carries any exception back to the caller, as the same object."""

    value: Any = None
    error: BaseException | None = None

    def result(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.value


class Blocking:
    def __init__(self) -> None:
        self._abandoned: set[threading.Thread] = set()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def call(self, work: Callable[[], Any], seconds: float | None = None) -> Any:
        value = work() if seconds is None else self._in_a_thread(work, seconds)
        if inspect.iscoroutine(value):
            value.close()
            raise TypeError("a guarded `def` returned a coroutine, which nothing would guard: make it an `async def`")
        return value

    def _in_a_thread(self, work: Callable[[], Any], seconds: float) -> Any:
        """Python cannot stop a thread. A daemon at least does not hold up the exit, as a pool's worker would."""
        self._abandoned -= {thread for thread in self._abandoned.copy() if not thread.is_alive()}
        if (count := len(self._abandoned)) >= MAX_ABANDONED:
            advice = "tell the user that it is unavailable"
            raise ToolError(f"not started: {count} earlier calls still hang", kind="still-hanging", advice=advice)
        outcome, done = _Outcome(), threading.Event()

        def run() -> None:
            try:
                outcome.value = work()
            except BaseException as error:
                outcome.error = error
            done.set()

        thread = threading.Thread(target=copy_context().run, args=(run,), name="unsilent-guard", daemon=True)
        thread.start()
        if not done.wait(seconds):
            self._abandoned.add(thread)
            raise timed_out(seconds)
        return outcome.result()


class Awaiting:
    def __init__(self) -> None:
        self._cancelled: set[object] = set()  # a loop holds its tasks only weakly

    async def sleep(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(seconds)

    async def call(self, work: Callable[[], Any], seconds: float | None = None) -> Any:
        """Not `wait_for`, which waits for ever on a tool that swallows its cancellation."""
        if seconds is None:
            value = work()
            return await value if inspect.isawaitable(value) else value
        import asyncio

        outcome = _Outcome()

        async def run() -> None:
            try:
                outcome.value = await self.call(work)
            except BaseException as error:
                outcome.error = error

        task = asyncio.ensure_future(run())
        try:
            finished, _ = await asyncio.wait([task], timeout=seconds)
        finally:
            if task.cancel():
                self._cancelled.add(task)
                task.add_done_callback(self._cancelled.discard)
                await asyncio.wait([task], timeout=_CLEAN_UP_SECONDS)
        if not finished:
            raise timed_out(seconds)
        task.result()  # it may have been cancelled before it began
        return outcome.result()


Runner = Blocking | Awaiting
Logic = Callable[[Runner, tuple[Any, ...], dict[str, Any]], Coroutine[Any, Any, Any]]


def wrapped(guard: str, function: Function, logic: Logic, *helpers: Function | None) -> Function:
    """`function`, of the same kind and signature, with `logic` around each call. `helpers` are what `logic` calls."""
    if not (inspect.isroutine(function) and callable(function)):
        raise TypeError(f"guards.{guard} decorates a function, not {type(function).__name__}: put it above the `def`")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"guards.{guard} cannot guard the generator {function.__name__}: return a list instead")
    if inspect.iscoroutinefunction(function):
        awaiting = Awaiting()

        @wraps(function)
        async def guarded_coroutine(*args: Any, **kwargs: Any) -> Any:
            return await logic(awaiting, args, kwargs)

        return guarded_coroutine
    if helper := next(filter(inspect.iscoroutinefunction, helpers), None):
        raise TypeError(f"guards.{guard}: {name_of(helper)} is async, so {function.__name__} must be too")
    blocking = Blocking()

    @wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        return _finish(logic(blocking, args, kwargs))

    return guarded


def _finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    except RuntimeError as error:
        if (own := as_raised(error)) is error:
            raise
    else:
        raise AssertionError("a blocking guard suspended")
    raise own


def as_raised(error: Exception) -> Exception:
    """A function's `StopIteration`, as from `next`, becomes a `RuntimeError` on its way through our coroutines."""
    is_turned = type(error) is RuntimeError and error.args == ("coroutine raised StopIteration",)
    return error.__cause__ if is_turned and isinstance(error.__cause__, StopIteration) else error


def name_of(function: object) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return "a lambda" if name == "<lambda>" else name


def is_refusal(verdict: object) -> bool:
    """A check objects by raising, or by returning something false. One that returns nothing has no objection."""
    return verdict is not None and not verdict
