"""Programs that fail, and their mended twins, recorded by `unsilent run` into a store that is then thrown away."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

_PROGRAMS = Path(__file__).with_name("programs")
_MAX_SECONDS = 120


class DemoFailed(Exception):
    """The program could not be recorded."""


class FailureScene(Struct, frozen=True):
    program: str
    story: str
    is_mended: bool = False

    @property
    def file(self) -> str:
        return f"{self.program}{'-mended' * self.is_mended}.jsonl"

    def record(self) -> bytes:
        from unsilent.demo.programs.services import serving

        with TemporaryDirectory(prefix="unsilent-demo-") as folder, serving() as url:
            script = f"{self.program}.py"
            shutil.copy(_PROGRAMS / script, folder)
            Path(folder, "unsilent.toml").touch()
            environment = {name: value for name, value in os.environ.items() if not name.startswith("UNSILENT_")}
            environment |= {"DEMO_URL": url, "UNSILENT_STORE": str(Path(folder, "store"))}

            def unsilent(*arguments: str) -> subprocess.CompletedProcess[bytes]:
                command = [sys.executable, "-m", "unsilent", *arguments]
                try:
                    return subprocess.run(
                        command, cwd=folder, env=environment, capture_output=True, timeout=_MAX_SECONDS
                    )
                except (OSError, subprocess.TimeoutExpired) as error:
                    raise DemoFailed(str(error)) from None

            ran = unsilent("run", "--", sys.executable, script, *["--mended"] * self.is_mended)
            exported = unsilent("export", "--no-mask", "--output", "-")
            if exported.returncode:
                raise DemoFailed((ran.stderr + exported.stderr).decode(errors="replace")[-1000:])
            return exported.stdout


def _twins(program: str, story: str, mended: str) -> list[FailureScene]:
    return [FailureScene(program, story), FailureScene(program, mended, is_mended=True)]


FAILURES = {
    "unescaped": _twins(
        "unescaped",
        "An agent reads a meeting's notes and asks the model to sum them up. All that its user sees is a 422.",
        "The same, with an output format in the plan's first step.",
    ),
    "hang": _twins(
        "hang",
        'An agent looks up a price. All that its user sees is "Agent execution terminated due to error."',
        "The same, with a time-out, two retries and a cached fallback from unsilent.guards.",
    ),
    "invisible": _twins(
        "invisible",
        "A user pastes the id of an order that exists, and the agent ends with an error.",
        "The same, with guards.clean_input on the question.",
    ),
}
