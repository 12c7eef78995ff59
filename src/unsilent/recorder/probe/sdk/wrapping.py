"""Mark each call of a function, leaving it the kind of function that it was."""

from __future__ import annotations

import sys
from functools import partial, update_wrapper
from types import BuiltinFunctionType, FunctionType, MethodType

from .. import scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]
    Opener = Callable[[tuple[Any, ...], dict[str, Any]], "Call"]

_GENERATOR, _COROUTINE, _ASYNC_GENERATOR = 0x20, 0x80, 0x200  # as in `inspect`, which is slow to import


class Call:
    """One call of a marked function; this base records nothing. It is entered each time that the function resumes."""

    def __init__(self, inside: scope.Scope | None = None) -> None:
        self._inside = inside
        self.step = inside.step if inside else None

    def __enter__(self) -> None:
        if self._inside:
            self._outside = scope.switch(self._inside)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._inside and (kind is not GeneratorExit or is_within(self._inside)):
            self._inside = scope.current()
            leave(self._outside)

    def yielded(self, item: object) -> None:
        pass

    def returned(self, value: object) -> None:
        self.ended(None)

    def ended(self, error: BaseException | None) -> None:
        pass


UNRECORDED = Call()


def is_within(inside: scope.Scope) -> bool:
    """A generator or coroutine may be closed by the garbage collector, in a context that is not its own."""
    current = scope.current()
    step = current.step
    while step and step is not inside.step:
        step = step.parent
    return step is inside.step and current.run is inside.run


def leave(outside: scope.Scope) -> None:
    """Tags that were set inside a step also hold after it."""
    inside = scope.current()
    keeps_tags = inside.tags != outside.tags and inside.live_run is outside.live_run
    scope.switch(scope.Scope(outside.live_run, outside.step, inside.tags) if keeps_tags else outside)


def failure(error: BaseException | None) -> BaseException | None:
    return None if isinstance(error, SystemExit) and error.code in (0, None) else error


def innermost(function: Any) -> Any:
    while isinstance(function, partial | MethodType | staticmethod | classmethod):
        function = function.func if isinstance(function, partial) else function.__func__
    return function


def is_async(function: object) -> bool:
    return bool(_flags(function) & (_COROUTINE | _ASYNC_GENERATOR))


def _flags(function: object) -> int:
    return getattr(getattr(innermost(function), "__code__", None), "co_flags", 0)


def decorate(marker: str, function: Any, opener_for: Callable[[Function], Opener]) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(marker, function.__func__, opener_for))
    if not isinstance(innermost(function), FunctionType | BuiltinFunctionType):
        raise TypeError(
            f"unsilent.{marker} decorates a function, not {type(function).__name__}: put it directly above the `def`"
        )
    kinds = {_GENERATOR: _generator, _COROUTINE: _coroutine, _ASYNC_GENERATOR: _async_generator}
    make = kinds.get(_flags(function) & sum(kinds), _plain)
    return update_wrapper(make(function, opener_for(function)), function)


def _plain(function: Function, open_call: Opener) -> Function:
    def marked(*args: Any, **kwargs: Any) -> Any:
        call = open_call(args, kwargs)
        try:
            with call:
                result = function(*args, **kwargs)
        except BaseException as error:
            call.ended(failure(error))
            raise
        call.returned(result)
        return result

    return marked


def _coroutine(function: Function, open_call: Opener) -> Function:
    async def marked(*args: Any, **kwargs: Any) -> Any:
        call = open_call(args, kwargs)
        try:
            with call:
                result = await function(*args, **kwargs)
        except BaseException as error:
            call.ended(failure(error))
            raise
        call.returned(result)
        return result

    return marked


# Neither generator uses `yield from`: between two items the consumer runs, and it is not inside the step.


def _generator(function: Function, open_call: Opener) -> Function:
    def marked(*args: Any, **kwargs: Any) -> Any:
        call = open_call(args, kwargs)
        try:
            inner = function(*args, **kwargs)
            resume, given = inner.send, None
            while True:
                try:
                    with call:
                        item = resume(given)
                except StopIteration as stop:
                    call.ended(None)
                    return stop.value
                call.yielded(item)
                try:
                    resume, given = inner.send, (yield item)
                except GeneratorExit:
                    with call:
                        inner.close()
                    raise
                except BaseException as thrown:
                    resume, given = inner.throw, thrown
        except BaseException as error:
            call.ended(failure(error))
            raise

    return marked


def _async_generator(function: Function, open_call: Opener) -> Function:
    async def marked(*args: Any, **kwargs: Any) -> Any:
        call = open_call(args, kwargs)
        try:
            inner = function(*args, **kwargs)
            resumed = _first_step(inner)
            while True:
                try:
                    with call:
                        item = await resumed
                except StopAsyncIteration:
                    call.ended(None)
                    return
                call.yielded(item)
                try:
                    resumed = inner.asend((yield item))
                except GeneratorExit:
                    with call:
                        await inner.aclose()
                    raise
                except BaseException as thrown:
                    resumed = inner.athrow(thrown)
        except BaseException as error:
            call.ended(failure(error))
            raise

    return marked


def _first_step(generator: Any) -> Any:
    """Hide it from the event loop, which at shutdown would close it and its wrapper at once, and log the clash."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
