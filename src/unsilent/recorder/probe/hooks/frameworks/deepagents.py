"""Deep Agents, when it has moved a tool's result into a file."""

from __future__ import annotations

from ...patching import library, when_imported
from ..agent_steps import limit, note_cut
from ..observing import Call, Result, fields, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments


def install() -> None:
    when_imported("deepagents.middleware.filesystem", _eviction)


def _eviction(module: ModuleType) -> None:
    observe(module.FilesystemMiddleware, ["_process_large_message", "_aprocess_large_message"], _evict)


def _evict(arguments: Arguments) -> Call:
    value, message = fields(arguments[0]).get("_tool_token_limit_before_evict"), arguments[1]
    limits = limit("FilesystemMiddleware(tool_token_limit_before_evict=)", value, "tokens")

    def compare(result: Any) -> None:
        if isinstance(result, tuple) and result[0] is not message:
            note_cut("FilesystemMiddleware", library("deepagents", "deepagents"), limits)

    return Result(compare)
