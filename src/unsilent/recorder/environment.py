"""The variables that make a program, and those it starts, load the probe."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from unsilent.recorder.probe.options import COLLECTOR_VARIABLE, OPTIONS_VARIABLE

INJECTED = Path(__file__).with_name("inject")
_NODE_PERMISSIONS = {"--permission", "--experimental-permission"}
"""With these Node may not read the hook, and would stop before the program starts."""


def given_environment() -> dict[str, str]:
    """In the C locale, Python sets LC_CTYPE for itself as it starts. Only Linux keeps what was there before."""
    environment = dict(os.environ)
    with suppress(OSError):
        if environment.get("LC_CTYPE") in ("C.UTF-8", "C.utf8", "UTF-8"):
            entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
            del environment["LC_CTYPE"]
            environment.update(entry.partition("=")[::2] for entry in entries if entry.startswith("LC_CTYPE="))
    return environment


def with_probe(
    environment: Mapping[str, str], collector: str, options: Mapping[str, object], command: Sequence[str] = ()
) -> dict[str, str]:
    """No base URL is ever set here: it would outrank the user's `.env`, and send their key to the wrong provider."""
    paths = environment.get("PYTHONPATH", "").split(os.pathsep) if environment.get("PYTHONPATH") else []
    return {
        **environment,
        "PYTHONPATH": os.pathsep.join([str(INJECTED), *(path for path in paths if path != str(INJECTED))]),
        "NODE_OPTIONS": _preloading(environment.get("NODE_OPTIONS", ""), command),
        COLLECTOR_VARIABLE: collector,
        OPTIONS_VARIABLE: json.dumps(options),
    }


def _preloading(node_options: str, command: Sequence[str]) -> str:
    """Ours comes first, so that it sees a request as it leaves, after the user's own wrappers of `fetch`."""
    is_node = bool(command) and Path(command[0]).stem == "node"
    if _NODE_PERMISSIONS.intersection([*node_options.split(), *(command if is_node else ())]):
        return node_options
    escaped = str(INJECTED / "node-probe" / "preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
    option = f'--require "{escaped}"'
    return node_options if option in node_options else f"{option} {node_options}".strip()
