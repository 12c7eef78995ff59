"""Accuracy at each length against a short baseline, and what that shows. It knows nothing of prompts or models."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from unsilent.experiments.rot.statistics import Z_90, fisher, wilson

KEPT_SHARE = 0.85
"""A length holds while it keeps this share of the baseline's accuracy."""
WEAKEST_BASELINE = 0.3
FALSE_ALARMS = 0.025
"""How often a flat curve may be called rot. It is divided among the lengths."""
_EARLY_LOOK = 0.1
"""Each look at a length is another chance of a false alarm, so stopping early needs stronger evidence."""
ENOUGH_TRIALS = 30
"""With fewer, only the interval can show that a length holds."""

# holds: at the bar or over it.       unsure: it looks so, on too few trials.      unmeasured: most were set aside.
# low: under the bar.                 fails: under it, and under the baseline by more than chance.
Standing = Literal["holds", "unsure", "low", "fails", "unmeasured"]
Ask = Callable[[int, int], Sequence[bool]]
"""Makes so many new trials at a length. Those that are set aside are not returned."""


class Design(Struct, frozen=True, kw_only=True):
    baseline: int
    """This, `batch` and `most` are numbers of trials."""
    batch: int
    most: int
    stops_early: bool


SEARCH = Design(baseline=120, batch=10, most=40, stops_early=True)


def grid(trials: int) -> Design:
    return Design(baseline=2 * trials, batch=trials, most=trials, stops_early=False)


class Level(Struct, frozen=True):
    length: int
    hits: int
    trials: int
    standing: Standing
    p_value: float | None = None
    """Of so low an accuracy, if length made no difference."""

    @property
    def share(self) -> float:
        return self.hits / max(self.trials, 1)


class Bracket(Struct, frozen=True):
    finding: Literal["rot", "no drop", "inconclusive"]
    holds_at: int | None = None
    fails_at: int | None = None
    proof: Level | None = None


def climb(ask: Ask, shortest: int, lengths: Iterable[int], comparisons: int, design: Design) -> list[Level]:
    """The baseline, then upward: a curve can rise again, so bisecting would mislead."""
    results = ask(shortest, design.baseline)
    base = Level(shortest, sum(results), len(results), "holds" if 2 * len(results) > design.baseline else "unmeasured")
    levels = [base]
    if base.standing == "holds" and base.share >= WEAKEST_BASELINE:
        for length in lengths:
            levels.append(level := _measured(ask, length, base, FALSE_ALARMS / comparisons, design))
            if level.standing == "unmeasured" or (design.stops_early and level.standing == "fails"):
                break
    return levels


def _measured(ask: Ask, length: int, base: Level, alpha: float, design: Design) -> Level:
    results: list[bool] = []
    bar = KEPT_SHARE * base.share
    for asked in range(design.batch, design.most + 1, design.batch):
        results += ask(length, design.batch)
        hits, trials = sum(results), len(results)
        if 2 * trials <= asked:
            return Level(length, hits, trials, "unmeasured")
        rate, p_value = wilson(hits, trials, Z_90), fisher(base.hits, base.trials, hits, trials)
        if rate.low > bar or (rate.high < bar and p_value < _EARLY_LOOK * alpha):
            break
    if hits / trials < bar:
        return Level(length, hits, trials, "fails" if p_value < alpha else "low", p_value)
    return Level(length, hits, trials, "holds" if rate.low > bar or trials >= ENOUGH_TRIALS else "unsure", p_value)


def bracket(levels: Sequence[Level]) -> Bracket:
    """A low length counts only if no longer one holds before the first that fails: else it was chance."""
    measured = [level for level in levels if level.standing != "unmeasured"]
    proof = next((level for level in measured if level.standing == "fails"), None)
    below = measured[: measured.index(proof)] if proof else measured
    held = [at for at, level in enumerate(below) if level.standing == "holds" or (proof and level.standing == "unsure")]
    if proof:
        return Bracket("rot", measured[held[-1]].length, measured[held[-1] + 1].length, proof)
    if len(measured) < 2:
        return Bracket("inconclusive")
    return Bracket("no drop" if held[-1] == len(measured) - 1 else "inconclusive", measured[held[-1]].length)
