"""Experiments: a trace gives a suspect, and these give proof.

Only the names here are public. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unsilent.experiments.engine import Endpoint, ExperimentError
    from unsilent.experiments.probing import ProbeResult, probe

__all__ = [
    "Endpoint",
    "ExperimentError",
    "ProbeResult",
    "probe",
]

_HOMES = {
    "Endpoint": "engine",
    "ExperimentError": "engine",
    "ProbeResult": "probing",
    "probe": "probing",
}

if not TYPE_CHECKING:  # or a type checker would accept a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
