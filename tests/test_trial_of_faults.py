"""How `scripts/trial_of_faults.py` judges a report."""

import runpy
import sys
from pathlib import Path
from unittest import mock

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the script imports `resource`")


@pytest.fixture(scope="module")
def script():
    with mock.patch.object(sys, "path", list(sys.path)):
        return runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "trial_of_faults.py"))


def run(*roots, severity="note"):
    symptom = {"layer": "output", "tool": None, "step": 9, "message": "it ended"}
    chains = [{"links": [{"layer": layer, "tool": tool, "step": 2, "message": "m"}, symptom]} for layer, tool in roots]
    return {"chains": chains, "findings": [{"rule": "r", "severity": severity}]}


@pytest.mark.parametrize(
    ("layer", "tool", "runs", "why"),
    [
        ("tool", "a", [run(("tool", "a")), run()], ""),
        ("input", None, [run(("input", "a"))], ""),
        ("tool", "a", [run(("tool", "b"))], "tool, tool b, step 2: m"),
        ("external", "a", [run(("tool", "a"))], "tool, tool a, step 2: m"),
        ("output", None, [run(("model", None))], "model, tool None, step 2: m"),
        ("tool", "a", [run(("tool", "a"))] * 2, "2 chains: tool, tool a, step 2: m; tool, tool a, step 2: m"),
        ("tool", "a", [run()], "no chain"),
        (None, None, [run(severity="warning")], ""),
        (None, None, [run(severity="error")], "error[r]"),
        (None, None, [run(("tool", "a"))], "tool, tool a, step 2: m"),
        (None, None, [], "no run was recorded"),
    ],
)
def test_a_miss_says_why(script, layer, tool, runs, why):
    assert script["miss"]({"layer": layer, "tool": tool}, {"runs": runs}) == why


def test_the_table_counts_twins_apart(script):
    rows = [("tool", "agents", ""), ("tool", "loop", "no chain"), ("input", "loop", ""), (None, "loop", "")]
    lines = script["table"]([{"layer": a, "framework": b, "miss": c} for a, b, c in rows]).splitlines()
    assert "| tool | 1 of 1 | 0 of 1 | 1 of 2 |" in lines
    assert lines[-2:] == ["| All faults | 1 of 1 | 1 of 2 | 2 of 3 |", "| Healthy twins | 0 of 0 | 1 of 1 | 1 of 1 |"]
