"""What the hooks of the OpenAI Agents SDK, Pydantic AI, smolagents and MCP have in common."""

from __future__ import annotations

import sys
from weakref import WeakKeyDictionary

from .. import scope, sites, steps
from ..patching import wrap
from ..safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from types import TracebackType
    from typing import Any

    from ..steps import Step

_keys: WeakKeyDictionary[Step, object] = WeakKeyDictionary()


class ToolCall:
    """`with ToolCall(begin) as call:` around the program's call, and then `call.returned(value)`.

    Several layers of a framework may see one call. They share its step, and the innermost ends it, as it is the first
    to have the result: the others have it only after hooks and error handlers.
    """

    def __init__(self, begin: Callable[..., Step | None], *arguments: Any) -> None:
        """`begin(*arguments)` starts or finds the step. None leaves the call unrecorded."""
        self.step: Step | None = None
        with guard("starting a tool's step"):
            self.step = begin(*arguments)

    def __enter__(self) -> ToolCall:
        if self.step:
            self._outside = scope.switch(self.step.inside)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self.step:
            if not isinstance(error, GeneratorExit):  # the garbage collector closes coroutines in any context
                scope.switch(self._outside)
            self.step.end(error)

    def returned(self, value: Any, meant_for_model: Callable[[Any], Any] = lambda value: value) -> None:
        if self.step and not self.step.ended:
            with guard("reading a tool's result"):
                self.step.end(output=meant_for_model(value))

    def waits(self) -> None:
        """The tool turned out to need a person first."""
        if self.step and not self.step.ended:
            self.step.kind = "approval"
            self.step.end()


def share(step: Step, key: object) -> Step:
    """Lets a layer further in find this step."""
    _keys[step] = key
    return step


def shared(key: object, *, is_last: bool) -> Step | None:
    """The step of a layer further out. The last layer takes it, as what the tool itself calls may have the same key."""
    step = scope.current().open_step
    if step is None or _keys.get(step) != key:
        return None
    if is_last:
        del _keys[step]
    return step


def limit(setting: str, value: object, unit: str) -> list[dict[str, Any]]:
    return [{"setting": setting, "value": value, "unit": unit}] if type(value) is int else []


def note_cut(name: str, library: str, limits: list[dict[str, Any]]) -> None:
    steps.emit("step", name, limits=limits, site=sites.caller(), library=library)


def tagged(tags: Mapping[str, object]) -> scope.Scope:
    """The current scope, with those of these tags that are not set yet."""
    now = scope.current()
    known = {**(now.live_run.tags if now.live_run else scope.process_tags), **now.tags}
    new = {name: str(value) for name, value in tags.items() if name not in known and value and _is_id(value)}
    return scope.Scope(now.run, now.step, {**now.tags, **new}) if new else now


def _is_id(value: object) -> bool:
    return isinstance(value, str | int) or type(value).__name__ == "UUID"


def wrap_if_there(owner: object, name: str, make: Callable[[Any], Any]) -> bool:
    """For what only some versions have. `owner` may be None."""
    if owner is None or not hasattr(owner, name):
        return False
    wrap(owner, name, make)
    return True


def wrap_function(module_name: str, name: str, make: Callable[[Any], Any]) -> bool:
    """A module's function, if it is there; also in the modules of its package that have imported it by name."""
    module = sys.modules.get(module_name)
    original = getattr(module, name, None)
    if not wrap_if_there(module, name, make):
        return False
    package = module_name.partition(".")[0]
    for other_name, other in list(sys.modules.items()):
        if other_name.partition(".")[0] == package and getattr(other, "__dict__", {}).get(name) is original:
            setattr(other, name, getattr(module, name))
    return True


def loaded(module_name: str, name: str) -> Any:
    """A name of a module that the program has imported, or None."""
    return getattr(sys.modules.get(module_name), "__dict__", {}).get(name)


def argument(args: tuple[Any, ...], kwargs: Mapping[str, Any], position: int, name: str) -> Any:
    return args[position] if position < len(args) else kwargs.get(name)
