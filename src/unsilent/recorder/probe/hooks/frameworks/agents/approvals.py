"""A call that waits for a person, and their decision, which may come in another process."""

from __future__ import annotations

from functools import partial

from .... import steps
from ....safety import guard
from ...agent_steps import argument, loaded, wrap_if_there
from .tools import sdk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    executor = loaded("agents.run_internal.tool_execution", "_FunctionToolBatchExecutor")
    wrap_if_there(executor, "_maybe_execute_tool_approval", _asking)
    for method, decision in (("approve", "approved"), ("reject", "rejected")):
        wrap_if_there(loaded("agents.run_state", "RunState"), method, partial(_deciding, decision))


def _asking(original: Any) -> Any:
    async def ask(*args: Any, **kwargs: Any) -> Any:
        result = await original(*args, **kwargs)
        with guard("reading an approval"):
            if type(item := getattr(result, "run_item", None)).__name__ == "ToolApprovalItem":
                _emit(item, None)
        return result

    return ask


def _deciding(decision: str, original: Any) -> Any:
    def decide(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with guard("reading an approval"):
            _emit(argument(args, kwargs, 1, "approval_item"), decision)
        return result

    return decide


def _emit(item: Any, decision: str | None) -> None:
    call = item.raw_item if isinstance(item.raw_item, dict) else vars(item.raw_item)
    steps.emit(
        "approval",
        item.tool_name or call.get("name") or "",
        input=call.get("arguments") or "",
        call_id=call.get("call_id"),
        decision=decision,
        library=sdk(),
    )
