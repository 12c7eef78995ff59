"""Limits that cut outside any tool or search. Each is reported only when it has cut something."""

from __future__ import annotations

from functools import partial

from ... import sites, steps
from ...patching import library
from ..agent_steps import limit, note_cut
from ..observing import Call, Result, enclosing, fields, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments


def trimming(module: ModuleType) -> None:
    """`trim_messages` ends in one of these, also as a runnable and when it was imported before we started."""
    observe(module, ["_first_max_tokens", "_last_max_tokens"], _trim)


def summarization(module: ModuleType) -> None:
    observe(module.SummarizationMiddleware, ["_create_summary", "_acreate_summary"], _summarize)
    observe(module.SummarizationMiddleware, ["_trim_messages_for_summary"], _trim_for_summary)


def context_editing(module: ModuleType) -> None:
    observe(module.ClearToolUsesEdit, ["apply"], _clear)


def window_memory(module: ModuleType) -> None:
    observe(module.ConversationBufferWindowMemory, ["load_memory_variables"], _load_window)


def eviction(module: ModuleType) -> None:
    observe(module.FilesystemMiddleware, ["_process_large_message", "_aprocess_large_message"], _evict)


def sql(module: ModuleType) -> None:
    observe(module.SQLDatabase, ["run"], _Query)
    observe(module.SQLDatabase, ["_execute"], _execute)


class _Edit(Call):
    """A call that returns a list of messages, or changes one in place."""

    def __init__(self, name: str, library: str, limits: list[dict[str, Any]], messages: list[Any]) -> None:
        self._report = partial(note_cut, name, library, limits)
        self._messages, self._before = messages, list(messages)

    def returned(self, value: Any) -> None:
        kept = {id(message) for message in (self._messages if value is None else value)}
        if any(id(message) not in kept for message in self._before):
            self._report()


def _trim(arguments: Arguments) -> Call | None:
    if isinstance(enclosing(), _Edit):
        return None
    unit = "messages" if arguments.get("token_counter") is len else "tokens"
    limits = limit("trim_messages(max_tokens=)", arguments.get("max_tokens"), unit)
    return _Edit("trim_messages", library("langchain-core", "langchain_core"), limits, arguments[0])


def _trim_for_summary(arguments: Arguments) -> Call:
    value = fields(arguments[0]).get("trim_tokens_to_summarize")
    limits = limit("SummarizationMiddleware(trim_tokens_to_summarize=)", value, "tokens")
    return _Edit("SummarizationMiddleware", library("langchain", "langchain"), limits, arguments[1])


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
    return _Edit("ClearToolUsesEdit", library("langchain", "langchain"), limits, arguments[1])


def _load_window(arguments: Arguments) -> None:
    memory = arguments[0]
    messages = fields(memory.chat_memory).get("messages")  # a history kept elsewhere is not fetched again
    if isinstance(messages, list) and len(messages) > 2 * memory.k:
        limits = limit("ConversationBufferWindowMemory's 2*k", 2 * memory.k, "messages")
        note_cut("ConversationBufferWindowMemory", library("langchain-core", "langchain_core"), limits)


def _evict(arguments: Arguments) -> Call:
    value, message = fields(arguments[0]).get("_tool_token_limit_before_evict"), arguments[1]
    limits = limit("FilesystemMiddleware(tool_token_limit_before_evict=)", value, "tokens")

    def compare(result: Any) -> None:
        if isinstance(result, tuple) and result[0] is not message:
            note_cut("FilesystemMiddleware", library("deepagents", "deepagents"), limits)

    return Result(compare)


class _Query(Call):
    def __init__(self, arguments: Arguments) -> None:
        self._length = fields(arguments[0]).get("_max_string_length")

    def take(self, rows: Any) -> None:
        if isinstance(rows, list) and isinstance(length := self._length, int) and length > 0:
            cells = (cell for row in rows for cell in row.values())
            if any(isinstance(cell, str) and len(cell) > length for cell in cells):
                steps.emit(
                    "source",
                    "SQLDatabase.run",
                    output=rows,
                    limits=limit("SQLDatabase(max_string_length=)", length, "characters"),
                    library=library("langchain-community", "langchain_community"),
                    site=sites.caller(),
                )


def _execute(_: Arguments) -> Call | None:
    return Result(query.take) if isinstance(query := enclosing(), _Query) else None
