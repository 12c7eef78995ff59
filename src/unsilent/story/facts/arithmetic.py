"""Whether a figure follows from others."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations

from unsilent.story.facts.numerals import Figure, written

_MAX_ADDENDS = 8
_MAX_TIMES = 12
_MAX_RUN = 30
_UNITS = (100, 1000, 1024, 1024**2, 1024**3, 10**4, 10**6, 10**9, 60, 3600, 86400, 24, 365, 52, 2.54, 1.609344, 2.20462)


def subset_sums(values: Sequence[float]) -> set[float]:
    """Of a long list, only the sum of all and the sums among the last few."""
    sums = {0.0}
    for value in values[-_MAX_ADDENDS:]:
        sums |= {round(total + value, 6) for total in sums}
    return (sums | {round(sum(values), 6)}) - {0.0}


def derivation(figure: Figure, known: Sequence[float]) -> str:
    """A short sum of `known` that gives `figure`, as a reader would check it. Empty if there is none."""
    low, high = figure.span
    for one in known:
        if low <= abs(one) <= high:
            return f"{written(one)}, rounded"
    distinct = [abs(value) for value in dict.fromkeys(known) if value]
    for one, other in combinations(distinct, 2):
        one, other = max(one, other), min(one, other)
        results = (one + other, one - other, one * other, 100 * other / one if figure.is_percent else -1)
        for value, how in zip(results, ("{0} + {1}", "{0} - {1}", "{0} × {1}", "{1} of {0}"), strict=True):
            if low <= value <= high:
                return how.format(written(one), written(other))
    for start in range(len(known)):
        for count, total in enumerate(accumulate(known[start : start + _MAX_RUN]), 1):
            if low <= abs(total) <= high:
                return " + ".join(map(written, known[start : start + count]))
    return ""


def may_follow(figure: Figure, known: Sequence[float]) -> bool:
    """By any step or two of arithmetic. Chance meets this so often that it proves nothing: it only excuses."""
    low, high = figure.span
    distinct = [abs(value) for value in dict.fromkeys(known) if value]
    factors = (*range(1, _MAX_TIMES + 1), *_UNITS)
    if any(low <= one * factor <= high or low <= one / factor <= high for one in distinct for factor in factors):
        return True
    results = (value for one in distinct for other in distinct for value in _of_two(one, other, figure.is_percent))
    return bool(derivation(figure, known)) or any(low <= value <= high for value in (*results, *subset_sums(known)))


def _of_two(one: float, other: float, is_percent: bool) -> Iterator[float]:
    if is_percent:
        yield from (100 * one / other, 100 * abs(one - other) / other, 100 * one / (one + other))
        return
    yield from (one / other, (one + other) / 2)
    yield from (times * abs(one + sign * other) for times in (2, 3, 4) for sign in (1, -1))
    if other <= 100:
        rate = other if other < 1 else other / 100
        yield from (one * rate, one * (1 + rate), one * (1 - rate), one * other / 10)
