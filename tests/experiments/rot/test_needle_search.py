"""The search on simulated models. `scripts/simulate_needle_search.py` runs many more seeds."""

import runpy
from pathlib import Path

import pytest

from unsilent.experiments.rot.needles.search import Level, bracket

SIMULATION = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "simulate_needle_search.py"))
FLAT = [name for name in SIMULATION["CURVES"] if name.startswith("flat")]


@pytest.mark.parametrize("name", [name for name in SIMULATION["CURVES"] if name not in FLAT[2:]])
def test_the_bracket_is_within_one_doubling(name):
    assert SIMULATION["simulate"](name, 100).within >= 90


@pytest.mark.parametrize("name", FLAT)
def test_a_flat_curve_is_seldom_called_rot(name):
    assert SIMULATION["simulate"](name, 100).rot <= 5


def test_a_cliff_is_always_called_rot():
    assert SIMULATION["simulate"]("cliff, 97% to 40%", 100).rot == 100


@pytest.mark.parametrize(
    ("standings", "expected"),
    [
        ("holds low low fails", ("rot", 1, 2)),
        ("low holds fails holds", ("rot", 2, 3)),
        ("fails", ("rot", 0, 1)),
        ("low holds", ("no drop", 2, None)),
        ("holds low", ("inconclusive", 1, None)),
        ("holds unsure", ("inconclusive", 1, None)),
        ("holds unmeasured", ("no drop", 1, None)),
        ("unmeasured", ("inconclusive", None, None)),
    ],
)
def test_the_bracket(standings, expected):
    found = bracket([Level(length, 0, 0, each) for length, each in enumerate(["holds", *standings.split()])])
    assert (found.finding, found.holds_at, found.fails_at) == expected
