"""Limits that cut outside any tool or search. Each is reported only when it has cut something."""

from __future__ import annotations

from .... import sites, steps
from ...agent_steps import limit, note_cut
from ...observing import Call, Result, enclosing, fields, observe
from .retrieval import core_library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...observing import Arguments


def chat_buffer(module: ModuleType) -> None:
    observe(module.ChatMemoryBuffer, ["get"], _BufferRead)
    observe(module.ChatMemoryBuffer, ["_token_count_for_messages"], _note_history)


def memory(module: ModuleType) -> None:
    observe(module.Memory, ["_manage_queue"], _Flush)


def chat_store(module: ModuleType) -> None:
    observe(module.SQLAlchemyChatStore, ["archive_oldest_messages"], _note_archiving)


def prompts(module: ModuleType) -> None:
    observe(module.PromptHelper, ["truncate"], _truncate)
    if "ChatPromptHelper" in vars(module):
        observe(module.ChatPromptHelper, ["atruncate"], _truncate)


def sql(module: ModuleType) -> None:
    observe(module.SQLDatabase, ["run_sql"], _Query)
    observe(module.SQLDatabase, ["truncate_word"], _note_cell)


class _BufferRead(Call):
    def __init__(self, arguments: Arguments) -> None:
        self._limits = limit("ChatMemoryBuffer(token_limit=)", arguments[0].token_limit, "tokens")
        self.stored = 0

    def returned(self, value: Any) -> None:
        if len(value) < self.stored:
            note_cut("ChatMemoryBuffer", core_library(), self._limits)


def _note_history(arguments: Arguments) -> None:
    """The buffer counts the whole history first. Fetching that ourselves might ask a database."""
    if isinstance(read := enclosing(), _BufferRead):
        read.stored = max(read.stored, len(arguments[1]))


class _Flush(Call):
    def __init__(self, arguments: Arguments) -> None:
        self._limits = limit("Memory(token_limit=)", arguments[0].token_limit, "tokens")
        self.has_archived = False

    def returned(self, value: Any) -> None:
        if self.has_archived:
            note_cut("Memory", core_library(), self._limits)


def _note_archiving(_: Arguments) -> None:
    if isinstance(flush := enclosing(), _Flush):
        flush.has_archived = True


def _truncate(arguments: Arguments) -> Call:
    helper, before = arguments[0], _length(arguments[2])

    def compare(result: Any) -> None:
        if _length(result) < before:
            limits = limit("the LLM's context_window", helper.context_window, "tokens")
            note_cut(f"{type(helper).__name__}.truncate", core_library(), limits)

    return Result(compare)


def _length(chunks: Any) -> int:
    """Of texts or messages, without white space, which the splitter changes even when it cuts nothing."""
    texts = (chunk if isinstance(chunk, str) else chunk.content or "" for chunk in chunks or ())
    return sum(len(word) for text in texts for word in text.split())


class _Query(Call):
    def __init__(self, arguments: Arguments) -> None:
        self._length = fields(arguments[0]).get("_max_string_length")
        self.cells: list[Any] = []

    def returned(self, value: Any) -> None:
        cells, self.cells, length = self.cells, [], self._length
        if isinstance(length, int) and any(isinstance(cell, str) and len(cell) > length > 0 for cell in cells):
            names = value[1]["col_keys"]
            rows = [cells[start : start + len(names)] for start in range(0, len(cells), len(names))]
            steps.emit(
                "source",
                "SQLDatabase.run_sql",
                output=[dict(zip(names, row, strict=True)) for row in rows] if len({*names}) == len(names) else rows,
                limits=limit("SQLDatabase(max_string_length=)", length, "characters"),
                library=core_library(),
                site=sites.caller(),
            )


def _note_cell(arguments: Arguments) -> None:
    if isinstance(query := enclosing(), _Query):
        query.cells.append(arguments[1])
