"""LangGraph. All that an invocation does happens in its tasks, so these are hooked and its generators are not."""

from __future__ import annotations

import sys
from functools import partial

from ... import scope, sites, steps, values
from ...patching import library, when_imported
from .. import step_limits
from ..agent_steps import tagged
from ..observing import Call, Result, fault, fields, is_a, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments

_FRAMEWORKS = ("langgraph", "langchain", "deepagents")
_MIDDLEWARE_NODES = (".before_agent", ".before_model", ".after_model", ".after_agent")
_ROUTING = ("__", "branch:", "join:", "start:")
_WHOLE_VALUES = ("__root__", "__return__", "__end__")
_ROLES = ("system", "user", "human", "assistant", "ai", "tool")


def install() -> None:
    when_imported("langgraph.errors", step_limits.install)
    when_imported("langgraph.types", _interrupts)
    for private in ("_", ""):  # as newer and older versions name them
        when_imported(f"langgraph.pregel.{private}runner", _tasks)
        when_imported(f"langgraph.pregel.{private}loop", _breakpoints)


def _tasks(module: ModuleType) -> None:
    observe(module, ["run_with_retry", "arun_with_retry"], _Task)


def _breakpoints(module: ModuleType) -> None:
    observe(module, ["should_interrupt"], lambda _: Result(_stop_at))


def _interrupts(module: ModuleType) -> None:
    original = vars(module).get("interrupt")
    observe(module, ["interrupt"], _Interrupt)
    # Recording may start after `from langgraph.types import interrupt`.
    for other in list(sys.modules.values()) if original else ():
        if issubclass(type(other), type(sys)):
            names = object.__getattribute__(other, "__dict__")
            if names.get("interrupt") is original:
                names["interrupt"] = module.interrupt


def _library() -> str:
    return library("langgraph", "langgraph")


class _Task(Call):
    def __init__(self, arguments: Arguments) -> None:
        task = arguments[0]
        self._name, self._writes, self._step = task.name, task.writes, None
        self.inside = _tagged(task.config)
        function = _function(task.proc)
        package = str(getattr(function, "__module__", "")).partition(".")[0]
        if package not in _FRAMEWORKS and not task.name.endswith(_MIDDLEWARE_NODES):
            site, group = sites.of_function(function), _invocation(task.config)
            self._step = steps.begin("node", task.name, within=self.inside, site=site, group=group, library=_library())
            self.inside = self._step.inside

    def returned(self, value: Any) -> None:
        writes, self._writes = self._writes, ()
        if self._step:
            self._step.end(**_output(self._name, list(writes)))

    def raised(self, error: BaseException) -> None:
        self._writes = ()
        if is_a(error, "NodeInterrupt"):
            payload = [getattr(each, "value", each) for each in error.args[0]]
            steps.emit("approval", "interrupt", within=self.inside, input=payload[0], library=_library())
        if self._step:
            self._step.end(fault(error))


def _function(runnable: object) -> object:
    """The function that a node runs first. None for a node that is a subgraph, a prompt or the like."""
    settings = fields(runnable)
    if is_a(runnable, "RunnableSeq"):
        settings = fields(settings["steps"][0])
    function = settings.get("func") or settings.get("afunc")
    while isinstance(function, partial):
        function = function.func
    return function


def _invocation(config: Any) -> str | None:
    """The same for all nodes of one `invoke` or `stream`, whichever tasks and threads run them."""
    graph_run = getattr(config.get("callbacks"), "parent_run_id", None)
    return str(graph_run) if graph_run else None


def _tagged(config: Any) -> scope.Scope:
    given = {**(config.get("metadata") or {}), **(config.get("configurable") or {})}
    return tagged({"session": given.get("thread_id"), "user": given.get("user_id")})


def _output(node: str, writes: list[tuple[str, Any]]) -> dict[str, Any]:
    update = {}
    for channel, value in writes:
        if channel in _WHOLE_VALUES:
            return {} if value is None or _is_history("", value) else {"output": _without_history(value)}
        is_own_mark = channel == node and isinstance(value, str) and value == node
        if not channel.startswith(_ROUTING) and not is_own_mark:
            update[channel] = value
    return {"output": kept} if (kept := _without_history(update)) else {}


def _without_history(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    return {name: value for name, value in state.items() if not _is_history(name, value)}


def _is_history(name: object, value: object) -> bool:
    """The conversation is in the requests already."""
    if name == "messages" or is_a(value, "BaseMessage"):
        return True
    return isinstance(value, list) and bool(value) and all(map(_is_message, value))


def _is_message(item: object) -> bool:
    if isinstance(item, dict):
        role = item.get("role") if "content" in item else None
    else:
        role = item[0] if isinstance(item, tuple) and len(item) == 2 else None
    return (isinstance(role, str) and role in _ROLES) or is_a(item, "BaseMessage")


class _Interrupt(Call):
    """It raises to pause. On resuming, the node runs again and the same call returns the person's answer."""

    def __init__(self, arguments: Arguments) -> None:
        self._payload = arguments[0]

    def returned(self, value: Any) -> None:
        self._emit(decision=values.snapshot(value)[0].decode(errors="replace"))

    def raised(self, error: BaseException) -> None:
        if fault(error) is None:
            self._emit()

    def _emit(self, **given: Any) -> None:
        steps.emit("approval", "interrupt", input=self._payload, site=sites.caller(), library=_library(), **given)


def _stop_at(stopped: Any) -> None:
    if isinstance(stopped, list) and stopped:
        within, payload = _tagged(stopped[0].config or {}), {"nodes": [task.name for task in stopped]}
        steps.emit("approval", "breakpoint", within=within, input=payload, site=sites.caller(), library=_library())
