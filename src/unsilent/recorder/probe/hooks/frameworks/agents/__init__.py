"""The OpenAI Agents SDK: its tools, approvals, sessions and trimmer."""

from __future__ import annotations

from ....patching import when_imported
from ... import step_limits
from ...agent_steps import loaded
from . import approvals, history, tools


def install() -> None:
    when_imported("agents", _hook)
    when_imported("agents.exceptions", step_limits.install)
    when_imported("agents.extensions.tool_output_trimmer", history.install_trimmer)


def _hook(_: object) -> None:
    if loaded("agents.tool", "FunctionTool"):  # many programs have an `agents` package of their own
        tools.install()
        approvals.install()
        history.install()
