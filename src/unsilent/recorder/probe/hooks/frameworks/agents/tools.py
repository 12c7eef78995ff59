"""Function tools, which include agents used as tools and the tools of MCP servers."""

from __future__ import annotations

import sys

from .... import scope, sites, steps
from ....patching import library
from ....safety import guard
from ...agent_steps import ToolCall, loaded, share, shared, wrap_function, wrap_if_there

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ....steps import Step

_KEY = "openai-agents"
_PART_CLASSES = ("ToolOutputText", "ToolOutputImage", "ToolOutputFileContent")
_PART_FIELDS = {
    "text": {"text"},
    "image": {"image_url", "file_id", "detail"},
    "file": {"file_data", "file_url", "file_id", "filename"},
}


def sdk() -> str:
    return library("openai-agents", "agents")


def install() -> None:
    """Of each kind of place, the newest that this version has."""
    if not any(
        wrap_function("agents.tool", name, _invoking)
        for name in ("_invoke_function_tool_with_metadata", "invoke_function_tool")
    ):
        wrap_if_there(loaded("agents._run_impl", "RunImpl"), "_execute_tool_with_hooks", _invoking)
    if not wrap_function("agents.tool", "maybe_invoke_function_tool_failure_error_function", _formatting_error):
        wrap_function("agents.util._error_tracing", "attach_error_to_current_span", _tracing_error)
    wrap_if_there(loaded("agents.exceptions", "ToolTimeoutError"), "__init__", _timing_out)


def _invoking(original: Any) -> Any:
    async def invoke(*args: Any, **kwargs: Any) -> Any:
        with ToolCall(_begin, kwargs) as call:
            result = await original(*args, **kwargs)
            call.returned(result, _meant_for_model)
            return result

    return invoke


def _begin(given: dict[str, Any]) -> Step:
    tool = given["function_tool"] if "function_tool" in given else given["func_tool"]
    context = given["context"] if "context" in given else given["tool_context"]
    step = steps.begin(
        "tool",
        tool.name,
        input=given["arguments"] if "arguments" in given else given["tool_call"].arguments,
        call_id=getattr(context, "tool_call_id", None),
        site=_site(tool),
        library=sdk(),
    )
    return share(step, (_KEY, tool.name))


def _site(tool: Any) -> str | None:
    if site := sites.of_function(tool) or sites.of_function(tool.on_invoke_tool):
        return site
    function = tool.on_invoke_tool
    for name in ("_on_invoke_tool_impl", "the_func"):  # older versions hold the user's function only in closures
        function = getattr(function, "_invoke_tool_impl", None) or _enclosed(function, name)
    return sites.of_function(function)


def _enclosed(function: Any, name: str) -> Any:
    names = getattr(getattr(function, "__code__", None), "co_freevars", ())
    return function.__closure__[names.index(name)].cell_contents if name in names else None


def _meant_for_model(result: Any) -> Any:
    value = result.output if type(result).__name__ == "_FunctionToolInvocationResult" else result
    parts = value if type(value) in (list, tuple) and value else [value]
    if not all(map(_is_part, parts)):
        return value
    texts = (part.get("text") if type(part) is dict else getattr(part, "text", None) for part in parts)
    return "\n".join([text for text in texts if isinstance(text, str)])


def _is_part(value: Any) -> bool:
    """A dict with more fields stays whole: the SDK may take it for a part too, but that loses them."""
    if type(value) is not dict:
        return any(base.__name__ in _PART_CLASSES for base in type(value).__mro__)
    kind = value.get("type")
    return isinstance(kind, str) and len(value) > 1 and value.keys() - {"type"} <= _PART_FIELDS.get(kind, set())


def _fail(name: str, error: BaseException | None) -> None:
    if step := shared((_KEY, name), is_last=False):
        step.end(error)


def _formatting_error(original: Any) -> Any:
    """This is where an exception becomes a message for the model."""

    async def format_error(*args: Any, **kwargs: Any) -> Any:
        with guard("reading a tool's error"):
            _fail(kwargs["function_tool"].name, kwargs["error"])
        return await original(*args, **kwargs)

    return format_error


def _tracing_error(original: Any) -> Any:
    """Older versions handle the exception in a closure, and call this from its `except` block."""

    def attach(*args: Any, **kwargs: Any) -> Any:
        with guard("reading a tool's error"):
            is_handler = sys._getframe(1).f_code.co_name == "_on_invoke_tool"
            if is_handler and (step := scope.current().open_step):
                _fail(step.name, sys.exc_info()[1])
        return original(*args, **kwargs)

    return attach


def _timing_out(original: Any) -> Any:
    """By default this error is never raised: it too becomes a message."""

    def initialise(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        with guard("reading a tool's error"):
            _fail(self.tool_name, self)

    return initialise
