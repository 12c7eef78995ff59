"""Pydantic AI: its tools, approvals, conversations and history processors."""

from __future__ import annotations

from ....patching import when_imported
from ... import step_limits
from . import history, tools


def install() -> None:
    when_imported("pydantic_ai.agent", _hook)
    when_imported("pydantic_ai.exceptions", step_limits.install)
    when_imported("pydantic_ai.capabilities.process_history", history.install_processors)


def _hook(_: object) -> None:
    tools.install()
    history.install()
