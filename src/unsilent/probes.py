"""The recorder that is running in this process, for code that must cost next to nothing when none is."""

import sys
from importlib import import_module
from typing import Any

_INJECTED, _INSTALLED = "_unsilent_recorder", "unsilent.recorder.probe"


def probe(module: str) -> Any:
    """`unsilent run` has loaded a copy of the probe already, and a process must have one recorder."""
    return import_module(f"{_INJECTED if _INJECTED in sys.modules else _INSTALLED}.{module}")


def running_probe(module: str) -> Any:
    """That module of it, or None."""
    for name in (_INJECTED, _INSTALLED):
        if (is_started := getattr(sys.modules.get(name), "is_started", None)) and is_started():
            return import_module(f"{name}.{module}")
    return None
