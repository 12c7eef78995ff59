"""Observe the calls of a framework's function or method, sync or async, and of its overrides in subclasses."""

from __future__ import annotations

import inspect
from contextvars import ContextVar
from functools import partial
from types import FunctionType

from .. import scope
from ..patching import wrap
from ..safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from contextvars import Token
    from types import ModuleType
    from typing import Any

    Start = Callable[["Arguments"], "Call | None"]

_current: ContextVar[Call | None] = ContextVar("unsilent.call", default=None)


class Call:
    """What a hook keeps and does for one call. Its methods run under a guard."""

    inside: scope.Scope | None = None
    """The scope during the call, if it differs."""
    over = False

    def returned(self, value: Any) -> None:
        pass

    def raised(self, error: BaseException) -> None:
        pass


class Result(Call):
    """A call of which only the result matters."""

    def __init__(self, take: Callable[[Any], object]) -> None:
        self._take = take

    def returned(self, value: Any) -> None:
        self._take(value)


class Arguments:
    """A call's arguments: by position, counting `self`, or by name."""

    def __init__(self, parameters: _Parameters, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._args, (self._names, self._defaults) = args, parameters.read()
        self.given = {**dict(zip(self._names, args, strict=False)), **kwargs}
        self.unnamed = args[len(self._names) :]

    def __getitem__(self, position: int) -> Any:
        if position < len(self._args):
            return self._args[position]
        return self.get(self._names[position]) if position < len(self._names) else None

    def get(self, name: str) -> Any:
        return self.given.get(name, self._defaults.get(name))


def enclosing() -> Call | None:
    """The innermost observed call that is under way."""
    call = _current.get()
    return None if call is None or call.over else call


def observe(owner: Any, names: Iterable[str], start: Start) -> None:
    """Call `start` before each call of those of these functions that this version has."""
    for name in names:
        if name in vars(owner) and callable(found := vars(owner)[name]) and not isinstance(found, staticmethod):
            wrap(owner, name, partial(_wrapper, start, isinstance(owner, type)))


def observe_classes(module: ModuleType, classes: tuple[str, ...], methods: list[str], start: Start) -> None:
    """As `observe`, in those of a module's classes that this version has."""
    for name in classes:
        if isinstance(found := vars(module).get(name), type):
            observe(found, methods, start)


def observe_family(base: type, names: Iterable[str], start: Start) -> None:
    """As `observe`, in a class and in all its subclasses, present and future."""
    cover = partial(_cover, tuple(names), partial(_for_instances, base, start))
    own = vars(base).get("__init_subclass__")

    def __init_subclass__(cls: Any, /, **kwargs: Any) -> None:
        (own.__get__(None, cls) if own else super(base, cls).__init_subclass__)(**kwargs)  # type: ignore[arg-type]
        with guard("hooking a subclass"):
            cover(cls)

    base.__init_subclass__ = classmethod(__init_subclass__)  # type: ignore[method-assign, assignment]
    family = [base]
    for member in family:
        cover(member)
        family += type.__subclasses__(member)


def is_a(value: object, *names: str) -> bool:
    """By the name of its class or of a base, which needs no import."""
    return any(base.__name__ in names for base in type(value).__mro__)


def fields(value: object) -> dict[str, Any]:
    """An object's attributes, with Pydantic's private ones, and without running a property."""
    found: dict[str, Any] = {}
    for holder in ("__dict__", "__pydantic_private__"):
        try:
            found.update(object.__getattribute__(value, holder) or {})
        except AttributeError:
            continue
    return found


def fault(error: BaseException) -> BaseException | None:
    """None for the exceptions by which a framework pauses or jumps."""
    return None if is_a(error, "GraphBubbleUp", "GraphInterrupt", "WaitingForEvent") else error


def _cover(names: tuple[str, ...], start: Start, cls: type) -> None:
    for name in names:
        home = next((base for base in cls.__mro__ if name in vars(base)), None)
        if home and not getattr(vars(home)[name], "__isabstractmethod__", False):
            observe(home, [name], start)


def _for_instances(base: type, start: Start, arguments: Arguments) -> Call | None:
    """A mixin's method serves other classes too."""
    return start(arguments) if base in type(arguments[0]).__mro__ else None


class _Parameters:
    def __init__(self, function: Any) -> None:
        self._function = function
        self._read: tuple[list[str], dict[str, Any]] | None = None

    def read(self) -> tuple[list[str], dict[str, Any]]:
        if self._read is None:
            found = inspect.signature(self._function).parameters.values()
            names = [each.name for each in found if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
            self._read = names, {each.name: each.default for each in found if each.default is not each.empty}
        return self._read


class _Observation:
    __slots__ = ("_outer", "_token", "call")

    def __init__(self, start: Start, parameters: _Parameters, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.call: Call | None = None
        with guard("reading a framework's call"):
            self.call = start(Arguments(parameters, args, kwargs))
        if self.call:
            self._token: Token[Call | None] = _current.set(self.call)
            self._outer = scope.switch(self.call.inside) if self.call.inside else None

    def end(self, value: Any, error: BaseException | None) -> None:
        if call := self.call:
            call.over = True
            try:
                _current.reset(self._token)
            except ValueError:  # a coroutine that is being collected, in someone else's context
                self._outer = None
            if self._outer:
                scope.switch(self._outer)
            with guard("reading a framework's result"):
                call.returned(value) if error is None else call.raised(error)


def _wrapper(start: Start, is_method: bool, original: Any) -> Any:
    parameters = _Parameters(original)
    # Decorators that are descriptors, such as wrapt's, learn the instance only by being bound to it.
    binds = is_method and type(original) is not FunctionType and hasattr(type(original), "__get__")

    def observed(*args: Any, **kwargs: Any) -> Any:
        observation = _Observation(start, parameters, args, kwargs)
        try:
            bound = original.__get__(args[0], type(args[0])) if binds and args else None
            value = original(*args, **kwargs) if bound is None else bound(*args[1:], **kwargs)
        except BaseException as error:
            observation.end(None, error)
            raise
        observation.end(value, None)
        return value

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        observation = _Observation(start, parameters, args, kwargs)
        try:
            bound = original.__get__(args[0], type(args[0])) if binds and args else None
            value = await (original(*args, **kwargs) if bound is None else bound(*args[1:], **kwargs))
        except BaseException as error:
            observation.end(None, error)
            raise
        observation.end(value, None)
        return value

    return awaited if inspect.iscoroutinefunction(original) else observed
