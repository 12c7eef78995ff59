"""LangChain's `SQLDatabase`, when it has cut a cell."""

from __future__ import annotations

from ... import sites, steps
from ...patching import library, when_imported
from ..agent_steps import limit
from ..observing import Call, Result, enclosing, fields, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments


def install() -> None:
    when_imported("langchain_community.utilities.sql_database", _sql)


def _sql(module: ModuleType) -> None:
    observe(module.SQLDatabase, ["run"], _Query)
    observe(module.SQLDatabase, ["_execute"], _execute)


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
