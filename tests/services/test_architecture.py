"""docs/architecture.md, followed to the letter in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.services

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")


def test_a_rule_a_format_and_a_hook_can_be_added_as_shown(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    for name, source in re.findall(r"(?sm)^```py\n# (\S+)\n(.*?)^```", PAGE):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with open(tmp_path / name, "x", encoding="utf-8") as file:
            file.write(source)

    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (tmp_path / "src", ROOT / "tests")))}
    command = [sys.executable, "-m", "pytest", "-q", "tests"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 passed" in done.stdout
