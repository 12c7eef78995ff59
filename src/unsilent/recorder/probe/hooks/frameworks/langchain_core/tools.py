"""Tools. `BaseTool.run` gives what the function returned to `_format_output`, which turns it into a message."""

from __future__ import annotations

import inspect

from .... import sites, steps
from ....patching import library
from ...agent_steps import limit
from ...observing import Call, enclosing, fault, fields, is_a, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...observing import Arguments


class ToolError(Exception):
    """Stands for a `ToolMessage` whose status is `error`."""


def install(module: ModuleType) -> None:
    observe(module.BaseTool, ["run", "arun"], _ToolCall)
    observe(module, ["_handle_tool_error", "_handle_validation_error"], _note_handled_error)
    observe(module, ["_format_output"], _take_raw_output)


class _ToolCall(Call):
    def __init__(self, arguments: Arguments) -> None:
        tool, given = arguments[0], _own_arguments(arguments[0], arguments[1])
        settings = fields(tool)
        function = settings.get("func") or settings.get("coroutine") or type(tool)._run
        self.handled: BaseException | None = None
        self.step = steps.begin(
            "tool",
            tool.name,
            input=given,
            call_id=arguments.get("tool_call_id"),
            site=sites.of_function(function) or sites.of_function(type(tool)._arun),
            library=library("langchain-core", "langchain_core"),
            limits=_limits(tool, function, given) or None,
        )
        self.inside = self.step.inside

    def returned(self, value: Any) -> None:
        if self.step.ended:
            return
        error, self.handled = self.handled, None
        messages = _messages(value)
        if messages is None:
            self.step.end(error, output=_joined(value))
        elif not messages:
            self.step.end(error)
        else:
            contents = [_joined(message.get("content")) for message in messages]
            if error is None and any(message.get("status") == "error" for message in messages):
                error = ToolError(next((text for text in contents if isinstance(text, str)), ""))
            self.step.end(error, output=contents[0] if len(contents) == 1 else contents)

    def raised(self, error: BaseException) -> None:
        self.step.end(fault(error))


def _note_handled_error(arguments: Arguments) -> None:
    if isinstance(call := enclosing(), _ToolCall):
        call.handled = arguments[0]


def _take_raw_output(arguments: Arguments) -> None:
    """The second argument is the artifact, which is not meant for the model."""
    if isinstance(call := enclosing(), _ToolCall):
        call.returned(arguments[0])


def _own_arguments(tool: Any, given: Any) -> Any:
    """Without the state, store and runtime that the framework puts among them."""
    if not isinstance(given, dict):
        return given
    if hasattr(type(tool), "_filter_injected_args"):
        return tool._filter_injected_args(given)
    declared = getattr(fields(tool).get("args_schema"), "model_fields", {})
    injected = [name for name, field in declared.items() if any(map(_marks_injected, field.metadata))]
    return {name: value for name, value in given.items() if name not in injected}


def _marks_injected(mark: object) -> bool:
    return any(base.__name__ == "InjectedToolArg" for base in (mark if isinstance(mark, type) else type(mark)).__mro__)


def _messages(value: Any) -> list[dict[str, Any]] | None:
    """The fields of the messages that a tool made itself; the rest of a `Command` is for the graph. None for data."""
    if is_a(value, "BaseMessage"):
        return [fields(value)]
    if is_a(value, "Command") and hasattr(value, "goto"):
        update = value.update if isinstance(value.update, dict) else fields(value.update)
        history = update.get("messages")
        last = history[-1] if isinstance(history, list) and history else history
        if isinstance(last, dict) and "tool_call_id" in last:
            return [last]
        return [fields(last)] if is_a(last, "ToolMessage") else []
    if isinstance(value, list) and value and all(is_a(item, "ToolOutputMixin") for item in value):
        return [message for item in value for message in _messages(item) or ()]
    return None


def _joined(content: Any) -> Any:
    """Blocks of text as the text that they are."""
    if isinstance(content, list) and content and all(map(_is_text_block, content)):
        return "\n".join(block["text"] for block in content)
    return content


def _is_text_block(block: object) -> bool:
    is_block = isinstance(block, dict) and block.keys() <= {"type", "text", "id", "annotations", "extras"}
    return is_block and block.get("type") == "text" and isinstance(block.get("text"), str)  # type: ignore[attr-defined]


def _limits(tool: Any, function: Any, given: Any) -> list[dict[str, Any]]:
    settings = fields(tool)
    wrapper = fields(settings.get("api_wrapper"))
    limits = limit("response_length", settings.get("response_length"), "characters")
    limits += limit("doc_content_chars_max", wrapper.get("doc_content_chars_max"), "characters")
    limits += limit("top_k_results", wrapper.get("top_k_results"), "records")
    if tool.name == "read_file" and str(getattr(function, "__module__", "")).startswith("deepagents."):
        lines = getattr(inspect.signature(function).parameters.get("limit"), "default", None)
        limits += limit("read_file(limit=)", given.get("limit", lines) if isinstance(given, dict) else lines, "lines")
    return limits
