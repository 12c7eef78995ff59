"""The OpenAI Agents SDK: its tools, approvals, sessions and trimmer."""

from __future__ import annotations

from ..agent_steps import loaded
from . import approvals, history, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def install(_: ModuleType) -> None:
    if loaded("agents.tool", "FunctionTool"):  # many programs have an `agents` package of their own
        tools.install()
        approvals.install()
        history.install()
