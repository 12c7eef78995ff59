"""smolagents: its tools and managed agents, and the cuts that it makes in what code printed or gave."""

from __future__ import annotations

import sys
from functools import partial

from ... import sites, steps
from ...patching import library, when_imported
from ...safety import guard
from ..agent_steps import ToolCall, argument, limit, loaded, note_cut, share, shared, wrap_if_there

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...steps import Step

_ANSWER = "final_answer"
_OWN_OPTION = "sanitize_inputs_outputs"
_TRUNCATING = (
    ("smolagents.agents", "truncate_content(max_length=)"),
    ("smolagents.local_python_executor", "CodeAgent(max_print_outputs_length=)"),
)


def _framework() -> str:
    return library("smolagents", "smolagents")


def install() -> None:
    when_imported("smolagents", _hook)


def _hook(_: ModuleType) -> None:
    for name in ("Tool", "PipelineTool"):
        wrap_if_there(loaded("smolagents.tools", name), "__call__", _calling)
    wrap_if_there(loaded("smolagents.agents", "MultiStepAgent"), "__call__", _calling)
    wrap_if_there(loaded("smolagents.agents", "ToolCallingAgent"), "execute_tool_call", _executing)
    for module, setting in _TRUNCATING:
        wrap_if_there(sys.modules.get(module), "truncate_content", partial(_truncating, setting))


def _executing(original: Any) -> Any:
    """Only this layer knows the call's id, and sees calls with a wrong name or wrong arguments."""

    def execute_tool_call(*args: Any, **kwargs: Any) -> Any:
        with ToolCall(_begin_requested, args, kwargs) as call:
            result = original(*args, **kwargs)
            call.returned(result, _meant_for_model)
            return result

    return execute_tool_call


def _begin_requested(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step | None:
    agent, name = args[0], argument(args, kwargs, 1, "tool_name")
    if name == _ANSWER:
        return None
    tool = agent.tools.get(name) or agent.managed_agents.get(name)
    step = _begin(name, tool, argument(args, kwargs, 2, "arguments"), _call_id())
    return share(step, ("smolagents", id(tool)))


def _call_id() -> str | None:
    """It is not passed on from the closure that has it."""
    frame = sys._getframe().f_back
    while frame is not None and frame.f_code.co_name != "process_single_tool_call":
        frame = frame.f_back
    return getattr(frame.f_locals.get("tool_call"), "id", None) if frame else None


def _calling(original: Any) -> Any:
    def call_tool(*args: Any, **kwargs: Any) -> Any:
        with ToolCall(_begin_called, args, kwargs) as call:
            result = original(*args, **kwargs)
            call.returned(result, _meant_for_model)
            return result

    return call_tool


def _begin_called(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step | None:
    tool, *positional = args
    name = getattr(tool, "name", None) or type(tool).__name__
    if name == _ANSWER:
        return None
    if step := shared(("smolagents", id(tool)), is_last=True):
        return step
    names = list(getattr(tool, "inputs", None) or ["task"])
    if len(positional) == 1 and type(positional[0]) is dict and positional[0].keys() <= set(names):
        arguments = positional[0]
    else:
        arguments = {names[at] if at < len(names) else str(at): value for at, value in enumerate(positional)}
    named = {key: value for key, value in kwargs.items() if key != _OWN_OPTION}
    return _begin(name, tool, {**arguments, **named}, None)


def _begin(name: str, tool: Any, arguments: Any, call_id: str | None) -> Step:
    kind, limits = type(tool), None
    if kind.__module__ == "smolagents.default_tools":
        most = vars(tool).get("max_output_length")
        limits = limit(f"{kind.__name__}(max_output_length=)", most, "characters") or None
    site = sites.of_function(getattr(tool, "forward", None))
    return steps.begin("tool", name, input=arguments, call_id=call_id, site=site, library=_framework(), limits=limits)


def _meant_for_model(result: Any) -> Any:
    classes = {base.__name__ for base in type(result).__mro__}
    if classes & {"AgentImage", "AgentAudio"} or str(type(result).__module__).startswith("PIL."):
        return ""
    return result.to_raw() if "AgentText" in classes else result


def _truncating(setting: str, original: Any) -> Any:
    def truncate_content(*args: Any, **kwargs: Any) -> Any:
        kept = original(*args, **kwargs)
        with guard("reading a limit"):
            if kept != argument(args, kwargs, 0, "content"):
                most = argument(args, kwargs, 1, "max_length")
                most = original.__defaults__[0] if most is None else most
                note_cut("truncate_content", _framework(), limit(setting, most, "characters"))
        return kept

    return truncate_content
