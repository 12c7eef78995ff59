"""The CPU time of `unsilent check` on a 30-turn trace, start-up included, beside tracelint on the same file.

The trace is OTLP/JSON from the real OpenInference instrumentor. Ours runs from a base install, and again from this
environment, which has the `tokenizers` extra. Exit status 1 means that the target was missed.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from figures import Figure, judged
from peers import base_install, command_cpu, installed
from recorder import PEER

from unsilent.formats.otlp_protobuf import protobuf_in

ROUNDS = 11


def main():
    instrumented = installed("openinference", *PEER) / "python"
    tracelint = installed("tracelint", "tracelint==0.14.0") / "tracelint"
    commands = {
        "tracelint": [tracelint, "check", "trace.json", "--format", "openinference", "--include-candidates"],
        "base install": [base_install() / "unsilent", "check", "trace.json"],
        "every extra": [sys.executable, "-m", "unsilent", "check", "trace.json"],
    }
    with tempfile.TemporaryDirectory() as folder:
        command_cpu([instrumented, Path(__file__).resolve().with_name("agent_traces.py"), folder, "1"], folder)
        Path(folder, "trace.json").write_text(json.dumps(protobuf_in(Path(folder, "00.otlp").read_bytes())))
        rounds = [[command_cpu(command, folder) for command in commands.values()] for _ in range(ROUNDS + 1)]
    seconds = dict(zip(commands, map(statistics.median, zip(*rounds[1:], strict=True)), strict=True))
    theirs = seconds.pop("tracelint")
    return judged([Figure(f"CPU seconds, {name}", ours, "tracelint", theirs, 1) for name, ours in seconds.items()])


if __name__ == "__main__":
    sys.exit(main())
