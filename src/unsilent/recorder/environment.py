"""The variables that make a program, and those it starts, load the probe."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from unsilent.recorder.probe.options import COLLECTOR_VARIABLE, OPTIONS_VARIABLE

INJECTED = Path(__file__).with_name("inject")
_NODE_PERMISSIONS = {"--permission", "--experimental-permission"}
"""With these Node may not read the hook, and would stop before the program starts."""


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
