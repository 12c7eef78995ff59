"""Real Ollama and llama.cpp cutting prompts and replies, judged from the wire alone."""

import json

import pytest
from support import TRACES, alarms

TRUTHS = {path.parent: json.loads(path.read_text("utf-8")) for path in sorted(TRACES.glob("servers/*/truth.json"))}
# No counts on the wire, a shift while generating, and a loss smaller than the estimator's error.
NOT_ON_THE_WIRE = ("-nousage-", "-shift-", "-slight-")
LOSSY = [case for case, truth in TRUTHS.items() if truth["lossy"] and not any(p in case.name for p in NOT_ON_THE_WIRE)]
CLEAN = [case for case, truth in TRUTHS.items() if not truth["lossy"] and not truth["output_cut"]]


def test_the_traces_are_all_here():
    assert (len(LOSSY), len(CLEAN)) == (20, 24)


@pytest.mark.parametrize("case", LOSSY, ids=lambda case: case.name)
def test_a_cut_is_found_once(case):
    truth = TRUTHS[case]
    if truth["kind"] == "window":
        rule = "window-cut" if truth["silent"] else "window-refused"
    else:
        rule = "window-full" if "-windowfull-" in case.name else "output-cut"
    assert [finding.rule for finding in alarms(case / "wire.jsonl.gz")].count(rule) == 1


@pytest.mark.parametrize("case", CLEAN, ids=lambda case: case.name)
def test_a_clean_twin_is_left_alone(case):
    assert [finding.message for finding in alarms(case / "wire.jsonl.gz")] == []
