"""The chain names the root of a fault injected at each layer, in real frameworks."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.services, pytest.mark.skipif(sys.platform != "linux", reason="the faults use /proc")]

SCRIPT = [sys.executable, Path(__file__).parents[2] / "scripts" / "trial_of_faults.py"]


def test_every_root_is_named_and_the_twins_have_no_chain(tmp_path):
    for arguments in (["record", "--seeds", "3", "--per-layer", "1", "--twins", "2"], ["score", "-v"]):
        done = subprocess.run([*SCRIPT, *arguments, tmp_path], capture_output=True, encoding="utf-8", timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "| 8 of 8 |\n| Healthy twins |" in done.stdout
    assert done.stdout.endswith("| 2 of 2 |\n")
