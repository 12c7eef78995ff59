"""What other packages add to this one."""

import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct

from unsilent.text.phrasing import head

FORMATS, RULES = "unsilent.formats", "unsilent.rules"
PLUGIN_ERRORS = (Exception, SystemExit)


class Plugin(Struct, frozen=True):
    name: str
    label: str
    """For messages: its name and its package."""
    value: Any = None
    problem: str = ""
    """Why it cannot be used."""


@cache
def plugins_in(group: str) -> tuple[Plugin, ...]:
    """In order of name."""
    if not _may_be_any():
        return ()
    from importlib.metadata import entry_points

    found = []
    for point in sorted(entry_points(group=group), key=lambda point: (point.name, point.value)):
        label = f"the plugin {point.name}" + (f" of the package {point.dist.name}" if point.dist else "")
        try:
            found.append(Plugin(point.name, label, point.load()))
        except PLUGIN_ERRORS as error:
            found.append(Plugin(point.name, label, problem=f"could not be loaded: {described(error)}"))
    return tuple(found)


def described(error: BaseException) -> str:
    """With the place where it was raised, since no traceback is shown."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    file = os.path.basename(trace.tb_frame.f_code.co_filename) if trace else ""
    place = f" ({file}:{trace.tb_lineno})" if trace and file.endswith(".py") else ""
    return f"{type(error).__name__}: {head(str(error), 200)}{place}"


@cache
def _may_be_any() -> bool:
    """`importlib.metadata` is slow to import and to search, and most people have no plugin."""
    for folder in sys.path:
        if os.path.isfile(folder):  # a zip file
            return True
        names: list[str] = []
        with suppress(OSError, ValueError):
            names = [name for name in os.listdir(folder or ".") if name.lower().endswith((".dist-info", "egg-info"))]
        for name in names:
            with suppress(OSError), open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                if b"[unsilent." in file.read():
                    return True
    return False
