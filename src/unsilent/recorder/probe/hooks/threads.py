"""Work that is handed to another thread stays in its run and step. The program's own context variables are left alone.

The wrappers sit outside the place where a thread or a future catches exceptions, so tracebacks stay as they were.
"""

from __future__ import annotations

from .. import scope
from ..patching import wrap
from ..safety import guard
from ..scope import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextvars import ContextVar
    from types import ModuleType
    from typing import Any

variables: list[ContextVar[Any]] = []
"""Other variables of ours that go along with the scope. Their default is None."""
on_arrival: list[Callable[[], None]] = []
"""Called in the other thread, before the work starts."""


class _Carried:
    """The scope where it is made, for `with` elsewhere."""

    __slots__ = ("_left", "_scope", "_values")

    def __init__(self) -> None:
        self._scope = scope.current()
        self._values = {variable: variable.get() for variable in variables}

    def copy(self) -> _Carried:
        twin = _Carried()
        twin._scope, twin._values = self._scope, self._values
        return twin

    def put(self) -> None:
        scope.switch(self._scope)
        for variable in variables:
            variable.set(self._values.get(variable))

    def __enter__(self) -> None:
        self._left = _Carried()
        self.put()
        for listener in on_arrival:
            with guard("following work into a thread"):
                listener()

    def __exit__(self, *_: object) -> None:
        self._left.put()


def install(threading: ModuleType) -> None:
    starting: dict[int, _Carried] = {}  # not on the thread, whose attributes are the program's

    def leaving(start: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            starting[id(self)] = _Carried()
            try:
                return start(self, *args, **kwargs)  # returns once the new thread is past `arriving`
            finally:
                starting.pop(id(self), None)

        return wrapper

    def arriving(bootstrap: Any) -> Any:
        def wrapper(self: Any) -> Any:
            with starting.get(id(self)) or _Carried():
                return bootstrap(self)

        return wrapper

    wrap(threading.Thread, "_bootstrap_inner", arriving)
    wrap(threading.Thread, "start", leaving)


def install_executor(module: ModuleType) -> None:
    def leaving(initialise: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> None:
            initialise(self, *args, **kwargs)
            self._unsilent_carried = _Carried()

        return wrapper

    def arriving(run: Any) -> Any:
        def wrapper(self: Any, *args: Any) -> Any:
            try:
                with getattr(self, "_unsilent_carried", None) or _Carried():
                    return run(self, *args)
            finally:
                del self  # or the future's exception leads back to the future, through this frame

        return wrapper

    wrap(module._WorkItem, "run", arriving)
    wrap(module._WorkItem, "__init__", leaving)
    wrap(module.ThreadPoolExecutor, "_adjust_thread_count", _unscoped)


def install_process_executor(module: ModuleType) -> None:
    wrap(module.ProcessPoolExecutor, "submit", _unscoped)


def install_pool(module: ModuleType) -> None:
    wrap(module.Pool, "__init__", _unscoped)
    for method in ("apply_async", "_map_async", "imap", "imap_unordered"):
        wrap(module.ThreadPool, method, _carrying_its_function)


def _unscoped(start_workers: Any) -> Any:
    """A pool's worker serves everybody. A forked one would never even learn that the run it was born in has ended."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        here, nowhere = _Carried(), _Carried()
        nowhere._scope, nowhere._values = Scope(), {}
        nowhere.put()
        try:
            return start_workers(*args, **kwargs)
        finally:
            here.put()

    return wrapper


def _carrying_its_function(submit: Any) -> Any:
    def wrapper(self: Any, func: Any, *args: Any, **kwargs: Any) -> Any:
        carried = _Carried()

        def work(*arguments: Any, **keywords: Any) -> Any:
            with carried.copy():
                return func(*arguments, **keywords)

        return submit(self, work, *args, **kwargs)

    return wrapper
