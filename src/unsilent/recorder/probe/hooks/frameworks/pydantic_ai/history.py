"""Which conversation a run belongs to, and the function that shortened its history."""

from __future__ import annotations

from .... import scope, sites, steps
from ....safety import guard
from ...agent_steps import argument, loaded, tagged, wrap_if_there
from .tools import framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_TAGS = "_unsilent_tags"


def install() -> None:
    """`Agent.iter` is left alone: it names an agent after the variable in its caller's frame."""
    if wrap_if_there(loaded("pydantic_ai.agent", "_PreparedAgentRun"), "open", _opening):
        wrap_if_there(loaded("pydantic_ai.agent", "Agent"), "_prepare_run", _preparing)


def install_processors(module: ModuleType) -> None:
    wrap_if_there(module, "_run_history_processor", _processing)


def _preparing(original: Any) -> Any:
    async def prepare(*args: Any, **kwargs: Any) -> Any:
        prepared = await original(*args, **kwargs)
        with guard("reading a conversation's id"):
            given = kwargs.get("conversation_id")
            vars(prepared)[_TAGS] = {"session": None if given == "new" else given, "user": kwargs.get("user_id")}
        return prepared

    return prepare


def _opening(original: Any) -> Any:
    def open_run(self: Any, *args: Any, **kwargs: Any) -> Any:
        manager = original(self, *args, **kwargs)
        with guard("reading a conversation's id"):
            if (inside := tagged(vars(self).get(_TAGS, {}))) is not scope.current():
                return _Within(manager, inside)
        return manager

    return open_run


class _Within:
    """An asynchronous context manager, run in a scope."""

    def __init__(self, manager: Any, inside: scope.Scope) -> None:
        self._manager, self._inside = manager, inside

    async def __aenter__(self) -> Any:
        self._outside = scope.switch(self._inside)
        try:
            return await self._manager.__aenter__()
        except BaseException:
            self._leave()
            raise

    async def __aexit__(self, *error: Any) -> Any:
        try:
            return await self._manager.__aexit__(*error)
        finally:
            self._leave()

    def _leave(self) -> None:
        if scope.current().tags is self._inside.tags:  # a run that was given up is closed in another context
            scope.switch(self._outside)


def _processing(original: Any) -> Any:
    """Its limit is in the user's code, so all that can be told is where that is."""

    async def process(*args: Any, **kwargs: Any) -> Any:
        before = 0
        with guard("reading a history processor"):
            before = len(argument(args, kwargs, 2, "messages"))  # it may be cut in place
        kept = await original(*args, **kwargs)
        with guard("reading a history processor"):
            if isinstance(kept, list) and len(kept) < before:
                site = sites.of_function(argument(args, kwargs, 0, "processor"))
                steps.emit("step", "ProcessHistory", site=site, library=framework())
        return kept

    return process
