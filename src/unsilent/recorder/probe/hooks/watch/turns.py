"""The calls that models have asked for, and that the program has not yet made."""

from __future__ import annotations

from contextvars import ContextVar
from time import monotonic

from .replies import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...scope import Scope
    from ...steps import Step
    from .replies import Asked

PATIENCE = 3600.0
"""Seconds. A person may have to approve a call first."""
MAX_TURNS = 2000
_MAX_EARLIER = 8
_UNIQUE_ID_CHARS = 12

latest: ContextVar[Turn | None] = ContextVar("unsilent.turn", default=None)
"""Of the last request that this task or thread made, or the one that started it."""
_open: dict[Turn, None] = {}


def key_of(name: str) -> str:
    """`searchDocs`, `search-docs` and `_search_docs` are one name."""
    return name.replace("_", "").replace("-", "").replace(".", "").lower()


def tool_around(here: Scope) -> Step | None:
    step = here.open_step
    return step.enclosing("tool") if step else None


class Turn:
    """One request, and what its reply asks for."""

    def __init__(self, here: Scope) -> None:
        before = latest.get()
        self.run, self.tool, self.made = here.run or here.live_run, tool_around(here), monotonic()
        self.line: object = before.line if before else object()
        """Shared by the turns that follow one another in a context."""
        self.earlier: list[Turn] = []
        if before and (before.waiting or before.earlier):
            self.earlier = [turn for turn in before.with_earlier() if turn.waiting][-_MAX_EARLIER:]
        self.reply = Reply()
        self.step_id: str | None = None
        self.waiting: dict[Asked, str] = {}
        """With the key of each name."""
        self.is_answered = False
        self._listed = 0

    def with_earlier(self) -> list[Turn]:
        return [*self.earlier, self]

    def take_in(self) -> list[Asked]:
        """Wait for what the reply has asked for since the last time."""
        new, self._listed = self.reply.asked[self._listed :], len(self.reply.asked)
        for asked in new:
            self.expect(asked)
        return new

    def expect(self, asked: Asked) -> None:
        if not self.is_answered:
            self.waiting[asked] = key_of(asked.name)
            _open[self] = None

    def claim(self, asked: Asked) -> bool:
        """False if another thread was first."""
        return self.waiting.pop(asked, None) is not None

    def close(self) -> list[str]:
        """Returns the keys of the calls that were never seen."""
        unseen = list(self.waiting.values())
        self.is_answered, self.waiting, self.earlier = True, {}, []
        _open.pop(self, None)
        return unseen


def close_all() -> None:
    for turn in list(_open):
        turn.close()


def any_waiting() -> bool:
    return bool(_open) and any(turn.waiting for turn in list(_open))


def is_waiting_for(key: str) -> bool:
    return any(key in list(turn.waiting.values()) for turn in list(_open))


def own() -> list[Turn]:
    turn = latest.get()
    return turn.with_earlier() if turn else []


def within_reach(here: Scope) -> list[Turn]:
    """The turns whose calls the running code may be making.

    Not only its own: a request is often made in a task or thread whose context the caller never sees. But a tool step
    that was opened since the request has recorded the call already.
    """
    run, tool, mine = here.run or here.live_run, tool_around(here), latest.get()
    line = mine.line if mine and run is None else None
    return [turn for turn in list(_open) if turn.run is run and turn.tool is tool and line in (None, turn.line)]


def asking_for(key: str, here: Scope) -> list[Turn]:
    """Code whose own model has asked for this tool takes no other conversation's call."""
    reach, mine = within_reach(here), own()
    asking = [turn for turn in reach if any(key_of(asked.name) == key for asked in turn.reply.asked)]
    return asking if not any(turn in mine for turn in asking) else [turn for turn in asking if turn in mine]


def answered_by(request: bytes, here: Scope) -> list[Turn]:
    """Those that this request goes on from, and those given up. A call on the side, to a guard say, answers none."""
    if not _open:
        return []
    mine, turns, now = own(), list(_open), monotonic()
    found = [turn for age, turn in enumerate(reversed(turns)) if age >= MAX_TURNS or now - turn.made > PATIENCE]
    found += [turn for turn in turns if turn.run and turn.run.ended and not turn.waiting]
    for turn in within_reach(here):
        marks = [asked.id for asked in turn.reply.asked if asked.id and len(asked.id) >= _UNIQUE_ID_CHARS]
        if turn in mine:
            marks = [*(marks or (asked.name for asked in turn.reply.asked)), '"tools"']
        if any(mark.encode(errors="replace") in request for mark in marks):
            found.append(turn)
    return found
