"""Pydantic AI: its tools, approvals, conversations and history processors."""

from __future__ import annotations

from . import history, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def install(_: ModuleType) -> None:
    tools.install()
    history.install()
