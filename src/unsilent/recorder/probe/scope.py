"""Which run and step the running code is in. One context variable holds it, so tasks inherit it."""

from __future__ import annotations

import os
from contextvars import ContextVar
from time import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .steps import Step

process_tags: dict[str, str] = {}
"""Of every run, and of every step outside one."""
everywhere: Run | None = None
"""During a capture, the run of all code that is in no other."""


def new_id() -> str:
    """Not from `random`, whose sequence belongs to the program."""
    return os.urandom(8).hex()


class Run:
    """A `record()` block or an incoming request. Nothing is sent for it until it has a step."""

    def __init__(self, name: str, tags: Mapping[str, str] | None = None, **fields: Any) -> None:
        self.id, self.name, self.fields = new_id(), name, fields
        self.tags = {**process_tags, **(tags or {})}
        self.started = time()
        self.announced = self.ended = self.has_hole = False
        self.state: dict[str, Any] = {}
        """For hooks that keep something as long as the run lasts."""


class Scope:
    """Never changed in place."""

    __slots__ = ("run", "step", "tags")

    def __init__(self, run: Run | None = None, step: Step | None = None, tags: Mapping[str, str] | None = None) -> None:
        self.run, self.step, self.tags = run, step, tags or {}

    @property
    def live_run(self) -> Run | None:
        """A task or thread that a run started may outlive it, and then belongs to no run."""
        return self.run if self.run and not self.run.ended else everywhere

    @property
    def open_step(self) -> Step | None:
        """The innermost step that has not ended."""
        step = self.step
        while step and step.ended:
            step = step.parent
        return step if step and step.run is self.live_run else None


_current: ContextVar[Scope] = ContextVar("unsilent", default=Scope())  # noqa: B039 - a scope is never changed
current = _current.get


def switch(scope: Scope) -> Scope:
    """Returns the scope to switch back to. Unlike a token, that works from another context, as generators need."""
    previous = _current.get()
    _current.set(scope)
    return previous


class within:
    """`with within(scope):`"""

    __slots__ = ("_previous", "_scope")

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __enter__(self) -> None:
        self._previous = switch(self._scope)

    def __exit__(self, kind: object, *_: object) -> None:
        # The garbage collector closes a dropped coroutine in whichever context it finds itself.
        if kind is not GeneratorExit or _current.get() is self._scope:
            _current.set(self._previous)
