"""The variables that make a program, and those it starts, load the probe."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from unsilent.recorder.probe.options import COLLECTOR_VARIABLE, OPTIONS_VARIABLE

INJECTED = Path(__file__).with_name("inject")


def with_probe(environment: Mapping[str, str], collector: str, options: Mapping[str, object]) -> dict[str, str]:
    """No base URL is ever set here: it would outrank the user's `.env`, and send their key to the wrong provider."""
    paths = environment.get("PYTHONPATH", "").split(os.pathsep) if environment.get("PYTHONPATH") else []
    return {
        **environment,
        "PYTHONPATH": os.pathsep.join([str(INJECTED), *(path for path in paths if path != str(INJECTED))]),
        "NODE_OPTIONS": _preloading(environment.get("NODE_OPTIONS", ""), INJECTED / "node-probe" / "preload.cjs"),
        COLLECTOR_VARIABLE: collector,
        OPTIONS_VARIABLE: json.dumps(options),
    }


def _preloading(node_options: str, hook: Path) -> str:
    """Ours comes first, so that it sees a request as it leaves, after the user's own wrappers of `fetch`."""
    escaped = str(hook).replace("\\", "\\\\").replace('"', '\\"')
    option = f'--require "{escaped}"'
    return node_options if option in node_options else f"{option} {node_options}".strip()
