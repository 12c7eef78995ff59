import pytest

from unsilent.experiments.rot.statistics import fisher, mcnemar, tango, wilson


@pytest.mark.parametrize(
    ("hits", "trials", "low", "high"),
    [(267, 306, 0.830512, 0.905348), (17, 20, 0.639581, 0.947631), (0, 10, 0, 0.277533), (10, 10, 0.722467, 1)],
)
def test_wilson(hits, trials, low, high):
    rate = wilson(hits, trials)
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-6)


@pytest.mark.parametrize(
    ("wins", "losses", "pairs", "p", "low", "high"),
    [
        (87, 11, 306, 4.52958e-16, 0.192006, 0.306434),
        (7, 1, 21, 0.0390625, 0.026003, 0.517232),
        (5, 0, 20, 0.03125, 0.048594, 0.468701),
        (0, 0, 20, 1, -0.161125, 0.161125),
    ],
)
def test_paired_outcomes_either_way_round(wins, losses, pairs, p, low, high):
    assert mcnemar(wins, losses) == mcnemar(losses, wins) == pytest.approx(p, rel=1e-5, abs=0)
    assert tango(wins, losses, pairs) == pytest.approx((low, high), abs=1e-6)
    assert tango(losses, wins, pairs) == pytest.approx((-high, -low), abs=1e-6)


def test_nothing_measured_rules_nothing_out():
    assert (wilson(0, 0).low, wilson(0, 0).high, tango(0, 0, 0)) == (0, 1, (-1, 1))


def test_all_pairs_won_and_very_many_pairs():
    low, high = tango(10, 0, 10)
    assert 0.4 < low < 0.5 and high == 1
    assert mcnemar(5100, 4900) == pytest.approx(0.0455, abs=1e-3)


def test_fishers_tea_tasting():
    assert [fisher(3, 4, 1, 4), fisher(4, 4, 0, 4), fisher(5, 5, 0, 5)] == pytest.approx([17 / 70, 1 / 70, 1 / 252])
