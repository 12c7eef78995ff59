"""MCP clients: the server's whole result, over any transport.

Under a framework's step for the same call, this one nests with the same name. That one then shows what the adapter
kept, and this one what there was.
"""

from __future__ import annotations

from ... import scope, sites, steps, values
from ...patching import library, when_imported
from ...safety import guard
from ..agent_steps import ToolCall, argument, share, shared, wrap_if_there

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...steps import Step

_PREFIX_ENDS = ("_", "-", ".", ":", "/")


class isError(Exception):
    """Never raised. It is named after the field in which a server says that its tool failed."""

    __module__ = "builtins"


def install() -> None:
    when_imported("mcp.client.session", _session)
    when_imported("mcp.client.client", _client)


def _session(module: ModuleType) -> None:
    wrap_if_there(vars(module).get("ClientSession"), "call_tool", _calling)


def _client(module: ModuleType) -> None:
    """It asks again when the server wants more input, and all those rounds are one call."""
    wrap_if_there(vars(module).get("Client"), "call_tool", _calling)


def _calling(original: Any) -> Any:
    is_round = original.__qualname__.startswith("ClientSession")

    async def call_tool(*args: Any, **kwargs: Any) -> Any:
        with ToolCall(_begin, is_round, args, kwargs) as call:
            result = await original(*args, **kwargs)
            with guard("reading an MCP result"):
                _end(call, result)
            return result

    return call_tool


def _begin(is_round: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step | None:
    name = argument(args, kwargs, 1, "name")
    key = ("mcp", name)
    if is_round and shared(key, is_last=False):
        return None
    step = steps.begin(
        "tool",
        _as_the_model_knows(name),
        input=argument(args, kwargs, 2, "arguments") or {},
        site=sites.caller(),
        library=library("mcp", "mcp"),
    )
    return step if is_round else share(step, key)


def _as_the_model_knows(name: str) -> str:
    """Adapters put the server's name in front."""
    outer = scope.current().open_step
    if outer and outer.kind == "tool" and outer.name.endswith(tuple(f"{end}{name}" for end in _PREFIX_ENDS)):
        return outer.name
    return name


def _end(call: ToolCall, result: Any) -> None:
    fields = getattr(result, "__dict__", {})  # version 2 spells them in snake case
    if type(result).__name__ == "InputRequiredResult":
        call.waits()
    elif call.step and "content" in fields:
        text = "\n".join(filter(None, map(_block_text, fields["content"])))
        structured = fields.get("structured_content", fields.get("structuredContent"))
        failed = fields.get("is_error") or fields.get("isError")
        output = text if text or structured is None else structured
        call.step.end(isError(text) if failed else None, output=output, **_for_a_replay(call.step, fields, structured))


def _for_a_replay(step: Step, fields: dict[str, Any], structured: object) -> dict[str, Any]:
    """Under another tool's step, it is that one which a replay stands in for."""
    texts = [getattr(block, "text", None) for block in fields["content"]]
    if (step.parent and step.parent.enclosing("tool")) or not all(isinstance(text, str) for text in texts):
        return {}
    bodies = {} if structured is None else {"structured": values.snapshot([structured])[0][1:-1]}
    return {"blocks": [len(text or "") for text in texts], "bodies": bodies}


def _block_text(block: Any) -> str | None:
    text = getattr(getattr(block, "resource", block), "text", None)
    return text if isinstance(text, str) else None
