"""Guards that stop a failure from recurring. `docs/guards.md` describes them. Only the names here are public."""

from unsilent.guards.answers import Failure, Fallback
from unsilent.guards.errors import GuardError, ToolError
from unsilent.guards.tools import tool

__all__ = ["Failure", "Fallback", "GuardError", "ToolError", "tool"]
