"""Says which records an LLM agent lost, where, and why.

Only the names here are public. They load on first use, so importing the package costs a program nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unsilent.checking import check
    from unsilent.config import ConfigError
    from unsilent.model import Finding, UnreadableInput
    from unsilent.report import Report

__all__ = ["ConfigError", "Finding", "Report", "UnreadableInput", "check"]

_HOMES = {
    "ConfigError": "config",
    "Finding": "model",
    "Report": "report",
    "UnreadableInput": "model",
    "check": "checking",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'unsilent' has no attribute {name!r}")
    return getattr(import_module(f"unsilent.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
