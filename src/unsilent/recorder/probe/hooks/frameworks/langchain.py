"""LangChain's middleware that shortens a history. Each is reported only when it has cut something."""

from __future__ import annotations

from ...patching import library, when_imported
from ..agent_steps import limit, note_cut
from ..observing import Call, fields, observe
from .langchain_classic import window_memory
from .langchain_core.trimming import Edit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments


def install() -> None:
    when_imported("langchain.agents.middleware.summarization", _summarization)
    when_imported("langchain.agents.middleware.context_editing", _context_editing)
    when_imported("langchain.memory.buffer_window", window_memory)


def _summarization(module: ModuleType) -> None:
    observe(module.SummarizationMiddleware, ["_create_summary", "_acreate_summary"], _summarize)
    observe(module.SummarizationMiddleware, ["_trim_messages_for_summary"], _trim_for_summary)


def _context_editing(module: ModuleType) -> None:
    observe(module.ClearToolUsesEdit, ["apply"], _clear)


def _trim_for_summary(arguments: Arguments) -> Call:
    value = fields(arguments[0]).get("trim_tokens_to_summarize")
    limits = limit("SummarizationMiddleware(trim_tokens_to_summarize=)", value, "tokens")
    return Edit("SummarizationMiddleware", library("langchain", "langchain"), limits, arguments[1])


def _summarize(arguments: Arguments) -> None:
    settings = fields(arguments[0])
    limits = [
        *_sizes("SummarizationMiddleware(trigger=)", settings.get("trigger")),
        *_sizes("SummarizationMiddleware(keep=)", settings.get("keep")),
    ]
    note_cut("SummarizationMiddleware", library("langchain", "langchain"), limits)


def _sizes(setting: str, size: object) -> list[dict[str, Any]]:
    """From `("tokens", 750)`, `{"tokens": 750}` or a list of such. A fraction of the window is no count."""
    if isinstance(size, list | dict):
        return [each for part in (size.items() if isinstance(size, dict) else size) for each in _sizes(setting, part)]
    return limit(setting, size[1], size[0]) if isinstance(size, tuple) and size[0] in ("tokens", "messages") else []


def _clear(arguments: Arguments) -> Call:
    edit = arguments[0]
    limits = limit("ClearToolUsesEdit(trigger=)", edit.trigger, "tokens")
    limits += limit("ClearToolUsesEdit(keep=)", edit.keep, "messages")
    return Edit("ClearToolUsesEdit", library("langchain", "langchain"), limits, arguments[1])
