"""Stand in for the network and for tools, under `unsilent replay`. Nothing here is loaded in an ordinary recording.

Unlike the rest of the probe, this changes what the program gets. It decides nothing: `asking` puts each request and
each tool call to the replay. The stand-ins lie beneath the recording hooks, so a replay is recorded like any run.
"""

from __future__ import annotations

import sys

from ... import patching, steps
from . import asking, clients, frameworks, sockets, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    try:
        sys.addaudithook(sockets.audit)
        clients.install()
        tools.install()
    except Exception:  # a guard would swallow it, and the program would run for real
        sys.excepthook(*sys.exc_info())
        asking.stop()
    steps.observers.append(tools.starting)
    patching.beneath = _beneath


def _beneath(owner: object, name: str, original: Any) -> Any:
    return clients.beneath(owner, name) or frameworks.beneath(owner, name, original) or original
