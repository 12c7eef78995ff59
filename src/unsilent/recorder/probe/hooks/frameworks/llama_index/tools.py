"""Tools, and the ids that the model gave to their calls."""

from __future__ import annotations

from .... import sites, steps
from ...observing import Call, enclosing, fault, fields, is_a, observe, observe_family
from .retrieval import core_library, documents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...observing import Arguments


class ToolError(Exception):
    """Stands for a `ToolOutput` with `is_error`."""


def install(module: ModuleType) -> None:
    observe_family(module.BaseTool, ["__call__", "call", "acall"], _call)


def function_tools(module: ModuleType) -> None:
    observe(module.FunctionTool, ["_parse_tool_output"], _take_raw_output)


def agents(module: ModuleType) -> None:
    for name in ("BaseWorkflowAgent", "AgentWorkflow"):
        if getattr(agent := vars(module).get(name), "__module__", None) == module.__name__:
            observe(agent, ["call_tool"], lambda arguments: _Request(arguments[2]))


def selections(module: ModuleType) -> None:
    names = ["call_tool_with_selection", "acall_tool_with_selection"]
    observe(module, names, lambda arguments: _Request(arguments[0]))


class _Request(Call):
    """An agent is about to call a tool, which is not told the call's id."""

    def __init__(self, request: Any) -> None:
        self.name, self.call_id = request.tool_name, request.tool_id


def _call(arguments: Arguments) -> Call | None:
    tool, outer = arguments[0], enclosing()
    if is_a(tool, "BaseToolAsyncAdapter") or (isinstance(outer, _ToolCall) and outer.identity == id(tool)):
        return None
    name = tool.metadata.name or type(tool).__name__
    return _ToolCall(name, outer.call_id if isinstance(outer, _Request) and outer.name == name else None, arguments)


class _ToolCall(Call):
    def __init__(self, name: str, call_id: str | None, arguments: Arguments) -> None:
        tool, settings = arguments[0], fields(arguments[0])
        self.identity, self._is_function = id(tool), is_a(tool, "FunctionTool")
        functions = [settings.get(each) for each in ("_real_fn", "_fn", "_async_fn")]
        functions += [getattr(type(tool), each, None) for each in ("call", "acall", "__call__")]
        site = next(filter(None, map(sites.of_function, functions)), None)
        given = _own_arguments(arguments, settings.get("partial_params") or {})
        self.step = steps.begin("tool", name, input=given, call_id=call_id, site=site, library=core_library())
        self.inside = self.step.inside

    def take(self, raw: Any) -> None:
        """The library's other objects, such as a `Response` with its sources, hold more than is meant for the model."""
        items = raw if isinstance(raw, list) and raw else [raw]
        if all(is_a(item, "BaseNode", "NodeWithScore") for item in items):
            self.step.end(output=[{"text": text, "id": key} for text, key in documents(items) or ()])
        elif not str(type(items[0]).__module__).startswith("llama_index."):
            self.step.end(output=raw)

    def returned(self, value: Any) -> None:
        if self.step.ended:
            return
        if not is_a(value, "ToolOutput"):
            self.step.end(output=value)
        elif fields(value).get("is_error"):
            self.step.end(fields(value).get("_exception") or ToolError(value.content), output=value.content)
        else:
            if self._is_function:
                self.take(value.raw_output)
            self.step.end(output=value.content)

    def raised(self, error: BaseException) -> None:
        question = fields(fields(error).get("add")).get("waiter_event") if fault(error) is None else None
        if question is not None:
            payload = {**fields(question).get("_data", {}), **vars(question)}
            steps.emit("approval", "wait_for_event", within=self.inside, input=payload, library=core_library())
        self.step.end(fault(error))


def _take_raw_output(arguments: Arguments) -> None:
    """Before the tool's callback can change it."""
    if isinstance(call := enclosing(), _ToolCall) and call.identity == id(arguments[0]):
        call.take(arguments[1])


def _own_arguments(arguments: Arguments, preset: dict[str, Any]) -> Any:
    """Without the workflow's context, and what the program has set beforehand."""
    named = {
        name: value
        for name, value in arguments.given.items()
        if value is not arguments[0] and not is_a(value, "Context") and not (name in preset and preset[name] is value)
    }
    if not arguments.unnamed:
        return named
    return arguments.unnamed[0] if len(arguments.unnamed) == 1 and not named else {"args": arguments.unnamed, **named}
