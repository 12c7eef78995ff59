"""`trim_messages`. It is reported only when it has cut something."""

from __future__ import annotations

from functools import partial

from ....patching import library
from ...agent_steps import limit, note_cut
from ...observing import Call, enclosing, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...observing import Arguments


def install(module: ModuleType) -> None:
    """`trim_messages` ends in one of these, also as a runnable and when it was imported before we started."""
    observe(module, ["_first_max_tokens", "_last_max_tokens"], _trim)


class Edit(Call):
    """A call that returns a list of messages, or changes one in place."""

    def __init__(self, name: str, library: str, limits: list[dict[str, Any]], messages: list[Any]) -> None:
        self._report = partial(note_cut, name, library, limits)
        self._messages, self._before = messages, list(messages)

    def returned(self, value: Any) -> None:
        kept = {id(message) for message in (self._messages if value is None else value)}
        if any(id(message) not in kept for message in self._before):
            self._report()


def _trim(arguments: Arguments) -> Call | None:
    if isinstance(enclosing(), Edit):
        return None
    unit = "messages" if arguments.get("token_counter") is len else "tokens"
    limits = limit("trim_messages(max_tokens=)", arguments.get("max_tokens"), unit)
    return Edit("trim_messages", library("langchain-core", "langchain_core"), limits, arguments[0])
