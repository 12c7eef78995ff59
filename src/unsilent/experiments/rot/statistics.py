"""Intervals and tests for a share, and for the difference between two shares."""

import math
from collections.abc import Callable

from unsilent.model.sheets import Rate

Z_95 = 1.959964
Z_90 = 1.644854
_HALVINGS = 60


def wilson(hits: int, trials: int, z: float = Z_95) -> Rate:
    if not trials:
        return Rate(0, 0)
    share, weight = hits / trials, z * z / trials
    middle = (share + weight / 2) / (1 + weight)
    reach = z * math.sqrt(share * (1 - share) / trials + weight / (4 * trials)) / (1 + weight)
    return Rate(hits, trials, middle - reach if hits else 0.0, middle + reach if hits < trials else 1.0)


def fisher(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """Fisher's exact test, one-sided: how likely the first has so many hits or more, if both are alike."""
    total = hits + other_hits
    ways = sum(math.comb(trials, k) * math.comb(other_trials, total - k) for k in range(hits, min(trials, total) + 1))
    return ways / math.comb(trials + other_trials, total)


def mcnemar(wins: int, losses: int) -> float:
    """The two-sided mid-p value: how likely so uneven a split is if neither side is better."""
    if wins == losses:
        return 1.0
    pairs, ways, fewer = wins + losses, 1, 0
    for count in range(min(wins, losses)):
        fewer += ways
        ways = ways * (pairs - count) // (count + 1)
    return (2 * fewer + ways) / (1 << pairs)


def tango(wins: int, losses: int, pairs: int, z: float = Z_95) -> tuple[float, float]:
    """The score interval around `(wins - losses) / pairs`."""
    if not pairs:
        return -1.0, 1.0

    def is_plausible(difference: float) -> bool:
        linear = -wins - losses + (2 * pairs - wins + losses) * difference
        constant = -losses * difference * (1 - difference)
        loss_share = (math.sqrt(max(0.0, linear * linear - 8 * pairs * constant)) - linear) / (4 * pairs)
        variance = pairs * (2 * loss_share + difference * (1 - difference))
        return (wins - losses - pairs * difference) ** 2 <= z * z * variance

    estimate = (wins - losses) / pairs
    return _edge(is_plausible, estimate, -1.0), _edge(is_plausible, estimate, 1.0)


def _edge(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside
