"""The window: grow until a request does not fit, then narrow. A count or a refusal usually tells where to look."""

from unsilent.experiments.probing.gauge import CannotTell, Gauge, Shot
from unsilent.ledger.reconcile.signs import halves, is_round

MAX_NARROWINGS = 12
_FIRST, _GROWTH = 700, 4
_PRECISION = 0.015
_STEP_PAST = 0.004


def ladder(up_to: int) -> list[int]:
    """Its steps are far from the usual windows, so that the first cut is a large one."""
    sizes = [_FIRST * _GROWTH**step for step in range(12)]
    return [*(size for size in sizes if size < up_to / 1.2), up_to]


def find_window(gauge: Gauge, up_to: int) -> tuple[int, Shot]:
    """The window, and what came of a request well beyond it."""
    beyond = next((shot for size in ladder(up_to) if not (shot := gauge.send(size)).fits), None)
    if beyond is None:
        raise CannotTell("by its own counts it read the longest request whole; raise --up-to to look further")
    low, high = gauge.most_read or 0, beyond.expected
    # What it kept of a cut request, it can hold.
    low = max(low, beyond.count or 0)
    guesses = _guesses(beyond)
    hints = [size for guess in guesses for size in _around(gauge, guess)]
    for _ in range(MAX_NARROWINGS):
        if high - low <= max(_PRECISION * low, 2 if beyond.is_refused else gauge.slack(low) + 2):
            break
        hints = [size for size in hints if low < size < high]
        shot = gauge.send(hints.pop(0) if hints else round((low * high) ** 0.5))
        if shot.fits:
            low = max(low, shot.count or 0)
        else:
            low, high = max(low, shot.count or 0), min(high, shot.expected)
    if high - low > max(2 * _PRECISION * low, 2 * gauge.slack(low) + 4) or high < low - gauge.slack(low):
        raise CannotTell("its counts do not agree with each other, as when a router hides several models")
    usual = filter(is_round, range(low, high + 1))
    candidates = [*(guess for guess in guesses if low <= guess <= high), *sorted(usual, key=lambda size: size % 256)]
    return (candidates[0] if candidates else low), beyond


def _guesses(beyond: Shot) -> list[int]:
    if beyond.count is None:
        return [beyond.stated] if beyond.stated else []
    doubled = [size for size in range(2 * beyond.count - 6, 2 * beyond.count - 3) if beyond.count in halves(size)]
    halved = min(doubled, key=lambda size: not is_round(size))
    return [halved, beyond.count] if is_round(halved) and not is_round(beyond.count) else [beyond.count, halved]


def _around(gauge: Gauge, guess: int) -> tuple[int, int]:
    """Just inside, with room for the reply's one token; and just far enough outside for a cut to show."""
    return guess - max(2, round(_STEP_PAST * guess)), guess + max(gauge.slack(guess) + 2, round(_STEP_PAST * guess))
