"""Tool calls, below every capability and wrapping toolset, and those that never reach their tool."""

from __future__ import annotations

from functools import partial

from .... import sites, steps
from ....patching import library
from ....safety import guard
from ...agent_steps import ToolCall, argument, loaded, share, shared, wrap_if_there

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ....steps import Step

_WAITS = {"ApprovalRequired", "CallDeferred"}
_NOT_TEXT = {"FileUrl", "BinaryContent", "UploadedFile", "CachePoint"}
_DECISIONS = {"ToolApproved": "approved", "ToolDenied": "rejected"}


def framework() -> str:
    return library("pydantic-ai-slim", "pydantic_ai")


def install() -> None:
    """An agent combines its toolsets, so every call passes `CombinedToolset`, also those of the user's own classes."""
    for module, name, is_last in (("combined", "CombinedToolset", False), ("function", "FunctionToolset", True)):
        wrap_if_there(loaded(f"pydantic_ai.toolsets.{module}", name), "call_tool", partial(_calling, is_last))
    manager = loaded("pydantic_ai.tool_manager", "ToolManager")
    wrap_if_there(manager, "execute_tool_call", _executing)
    wrap_if_there(manager, "_make_validation_failure", _refusing)
    processor = loaded("pydantic_ai._tool_execution", "_ToolCallProcessor")
    wrap_if_there(processor, "_route_deferred_call", _deferring)
    wrap_if_there(processor, "_call_tool", _resuming)


def _calling(is_last: bool, original: Any) -> Any:
    async def call_tool(*args: Any, **kwargs: Any) -> Any:
        with ToolCall(_begin, is_last, args, kwargs) as call:
            try:
                result = await original(*args, **kwargs)
            except Exception as error:
                if _classes(error) & _WAITS:
                    call.waits()
                raise
            call.returned(result, _meant_for_model)
            return result

    return call_tool


def _begin(is_last: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step | None:
    name, arguments, context, tool = (
        argument(args, kwargs, *place) for place in enumerate(("name", "tool_args", "ctx", "tool"), 1)
    )
    if tool.tool_def.kind == "output":  # the agent's answer
        return None
    key = ("pydantic-ai", getattr(context, "run_id", None), context.tool_call_id)
    if step := shared(key, is_last=is_last):
        return step
    step = steps.begin(
        "tool", name, input=arguments, call_id=context.tool_call_id, site=_site(tool), library=framework()
    )
    return step if is_last else share(step, key)


def _site(tool: Any) -> str | None:
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return sites.of_function(getattr(schema, "function", None))


def _classes(value: object) -> set[str]:
    """Its classes that are Pydantic AI's."""
    return {base.__name__ for base in type(value).__mro__ if str(base.__module__).startswith("pydantic_ai.")}


def _meant_for_model(result: Any) -> Any:
    """Without metadata, which is kept from the model, and without media, which no request holds as text."""
    if "ToolReturn" not in _classes(result):
        return _without_media(result)
    value, content = _without_media(result.return_value), _without_media(result.content)
    if not content:
        return value
    parts = [value, *(content if isinstance(content, list | tuple) else [content])]
    if all(isinstance(part, str) for part in parts):
        return "\n".join(filter(None, parts))
    return {"return_value": value, "content": content}


def _without_media(value: Any) -> Any:
    if type(value) in (list, tuple):
        kinds = {type(item): item for item in value}
        if any(map(_classes, kinds.values())):
            return [_without_media(item) for item in value if not _classes(item) & _NOT_TEXT]
    classes = _classes(value)
    if classes & {"TextContent", "StructuredContent"}:
        return value.content
    return "" if classes & _NOT_TEXT else value


def _executing(original: Any) -> Any:
    """A validator of the arguments may ask for approval too."""

    async def execute_tool_call(*args: Any, **kwargs: Any) -> Any:
        with guard("reading an approval"):
            validated = argument(args, kwargs, 1, "validated")
            if getattr(validated, "deferral", None) is not None:
                steps.emit("approval", validated.call.tool_name, **_fields(validated.call))
        return await original(*args, **kwargs)

    return execute_tool_call


def _refusing(original: Any) -> Any:
    """A call with a wrong name or wrong arguments."""

    def refuse(*args: Any, **kwargs: Any) -> Any:
        with guard("reading a call that was refused"):
            call, tool, error = (argument(args, kwargs, *place) for place in ((2, "call"), (3, "tool"), (5, "error")))
            if tool is None or tool.tool_def.kind != "output":
                steps.emit("tool", call.tool_name, site=_site(tool), **_fields(call), **steps.ending(error))
        return original(*args, **kwargs)

    return refuse


def _deferring(original: Any) -> Any:
    """A tool that always needs approval, or runs outside the agent."""

    def route(*args: Any, **kwargs: Any) -> Any:
        with guard("reading an approval"):
            call = argument(args, kwargs, 1, "validated").call
            steps.emit("approval", call.tool_name, **_fields(call))
        return original(*args, **kwargs)

    return route


def _resuming(original: Any) -> Any:
    async def call_tool(*args: Any, **kwargs: Any) -> Any:
        with guard("reading an approval"):
            if decision := _DECISIONS.get(type(kwargs.get("tool_call_result")).__name__):
                given = argument(args, kwargs, 1, "tool_call")
                call = getattr(given, "call", given)
                steps.emit("approval", call.tool_name, decision=decision, **_fields(call))
        return await original(*args, **kwargs)

    return call_tool


def _fields(call: Any) -> dict[str, Any]:
    return {"input": call.args or {}, "call_id": call.tool_call_id, "library": framework()}
