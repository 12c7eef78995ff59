"""An unchanged program of a real framework, bisected from its scene."""

import json
import shutil
import subprocess

import pytest
from frameworks import PROGRAMS, frameworks_environment, frameworks_python, scripted_model
from running import UNSILENT, environment, run

from unsilent.experiments import bisect_program

pytestmark = pytest.mark.services


def test_the_print_limit_of_smolagents_is_in_characters_and_takes_the_middle(tmp_path):
    case, command = PROGRAMS / "frameworks" / "smolagents-print-limit-lossy", [frameworks_python(), "app.py"]
    shutil.copy(case / "app.py", tmp_path)
    with scripted_model(json.loads((case / "script.json").read_text("utf-8")), tmp_path) as url:
        env = frameworks_environment(url)
        assert run(tmp_path, *command, env=env).returncode == 0
    subprocess.run([*UNSILENT, "freeze", "--no-mask", "-o", "s"], cwd=tmp_path, env=environment(tmp_path), check=True)

    found = bisect_program(tmp_path / "s", command, cwd=tmp_path, env=env, store=tmp_path / ".unsilent")

    assert (found.records, found.unit, found.lost) == (44, "characters", "middle")
    assert 2000 <= found.limit[0] == found.limit[1] < 2200  # with the framework's own words around the 2,000
