"""The signs that a server kept less than it was sent. A count above ours is never one."""

from msgspec import Struct

from unsilent.ledger.reconcile.reading import AGREES, DISAGREES, Basis, Cut
from unsilent.ledger.reconcile.servers import Overflow
from unsilent.text.tokens import Count

OLLAMA_DEFAULT_WINDOWS = (2048, 4096, 32768, 262144)
SMALLEST_WINDOW = 256
_SMALLEST_LOSS = 40
_SHIFT_SLACK = 4


class Call(Struct, frozen=True, kw_only=True):
    """One model call as the signs see it."""

    overflow: Overflow
    count: Count
    sent: int
    basis: Basis
    reported: int
    limit: int | None
    """A limit on the prompt that is known to be in force."""
    highest: int
    """The largest count that this model reported under the same limit."""
    optional: int = 0
    """Tokens of `sent` that a template may rightly have left out."""
    countable: bool = True
    miscounted: bool = False
    keep: int = 4
    """Ollama's `num_keep`."""


class Earlier(Struct, frozen=True):
    """A request that the present one repeats and adds to."""

    sent: int
    reported: int
    growth: int
    """The least by which the count must have grown since."""


def is_round(tokens: int) -> bool:
    return tokens >= SMALLEST_WINDOW and (tokens % 256 == 0 or tokens % 1000 == 0)


def halves(window: int, keep: int = 4) -> set[int]:
    """What Ollama 0.30.11 and later leave of a long prompt. A tokenizer that adds a first token keeps one more."""
    return {window - (window - kept) // 2 for kept in (keep, keep + 1)}


def find_cut(call: Call, earlier: Earlier | None) -> Cut | None:
    if call.reported == call.limit and call.overflow not in ("refuses", "truncation_auto", "middle_out"):
        return Cut(sign="at_limit", certain=True, limit=call.limit)
    if not call.countable:
        return None
    return _halved(call) or _round(call) or _short(call) or _stalled(call, earlier)


def find_shift(reported: int, output: int | None, window: int | None) -> Cut | None:
    """A local server that generated past the end of its window made room by discarding part of the prompt."""
    if window and output and reported + output > window + _SHIFT_SLACK:
        return Cut(sign="shifted", certain=True, limit=window)
    return None


def _under_floor(call: Call, share: float = 1 - AGREES) -> bool:
    return call.reported < share * call.count.least and call.count.least - call.reported >= _SMALLEST_LOSS


def _plausible(call: Call) -> float:
    """A size that the request reaches with a common tokenizer: digits and Chinese may cost far more than estimated."""
    if call.basis != "estimate":
        return 0.96 * (call.sent - call.optional)
    return 0.92 * call.count.likely + call.count.digits + 0.8 * call.count.wide


def _halved(call: Call) -> Cut | None:
    if call.overflow not in ("ollama", "unknown"):
        return None
    if call.limit and call.reported in halves(call.limit, call.keep) and _plausible(call) > 0.9 * call.limit:
        return Cut(sign="halved", certain=True, limit=call.limit)
    doubled = 2 * call.reported - call.keep
    for window in filter(is_round, range(doubled - 2, doubled + 1)):
        usual = window.bit_count() == 1 and _plausible(call) > 0.9 * window
        fits = call.reported in halves(window, call.keep) and call.highest <= window
        if fits and (usual or (_under_floor(call) and call.count.most > window)):
            return Cut(sign="halved", certain=_under_floor(call), limit=window)
    return None


def _round(call: Call) -> Cut | None:
    """One count in 200 is round by chance, so it must also be the model's highest, and too low for the request."""
    if call.reported < max(call.highest, SMALLEST_WINDOW):
        return None
    if not is_round(call.reported):
        # Sizes such as 384 or 1,500 are rarer as windows and likelier by chance, so the count must be lower still.
        roundish = call.reported % 128 == 0 or call.reported % 100 == 0
        low = call.reported < (call.count.least + call.count.likely - call.count.wide / 2 - call.optional) / 2
        suspect = call.overflow == "ollama" and call.limit is None and roundish and low
    elif call.overflow == "ollama":
        # Ollama lowers a `num_ctx` above the model's trained length to that length.
        possible = call.limit is None or (call.reported >= 2048 and call.reported % 1024 == 0)
        default = call.limit is None and call.basis == "estimate" and call.reported in OLLAMA_DEFAULT_WINDOWS
        suspect = possible and call.reported < (0.97 * call.count.most if default else _plausible(call))
    else:
        # A span that names a hosted model may still have gone to a proxy, but only an exact count can say so.
        share = 0.93 if call.overflow != "refuses" else 0.85 if call.basis == "exact" else 0
        usual = call.reported % 512 == 0 or call.reported % 1000 == 0
        suspect = _under_floor(call) or (usual and call.reported < share * (call.sent - call.optional))
    certain = _under_floor(call) and call.overflow not in ("refuses", "unknown")
    return Cut(sign="round", certain=certain, limit=call.reported) if suspect else None


def _short(call: Call) -> Cut | None:
    if call.overflow == "refuses" or call.miscounted:
        return None
    if call.overflow == "unknown":
        near_top = call.reported >= max(SMALLEST_WINDOW, 0.8 * call.highest)
        return Cut(sign="short", certain=False) if near_top and _under_floor(call, 1 - DISAGREES) else None
    overflows = call.limit is not None and call.count.least > call.limit
    if overflows or _under_floor(call):
        return Cut(sign="short", certain=True, limit=call.limit if overflows else None)
    # Behind a router the tokenizer changes from call to call, so only on Ollama can a likely count accuse.
    if call.overflow != "ollama" or call.reported < SMALLEST_WINDOW / 2:
        return None
    expected = call.sent - call.optional
    if call.basis == "estimate":
        # Formal Chinese can cost half the estimate, so the count must also be where a cut would leave it.
        short = call.limit is not None and 0.85 * call.limit < call.reported < call.limit < (1 - DISAGREES) * expected
    elif call.limit:
        short = expected > call.limit and call.reported < 0.8 * expected
    else:
        short = call.reported < (1 - DISAGREES) * expected
    return Cut(sign="short", certain=False, limit=call.limit) if short else None


def _stalled(call: Call, earlier: Earlier | None) -> Cut | None:
    if earlier is None or call.overflow == "refuses" or call.miscounted:
        return None
    if call.overflow == "ollama":
        stalled = earlier.reported + earlier.growth - call.reported >= max(_SMALLEST_LOSS, earlier.growth / 2)
        stalled = stalled and (call.limit is None or call.count.most > call.limit)
    else:
        # Hosted counts fall when a router switches or thinking is dropped, but they do not stand still.
        stalled = call.reported == earlier.reported == call.highest >= SMALLEST_WINDOW
        stalled = stalled and earlier.growth >= _SMALLEST_LOSS and call.reported < call.sent
    if not stalled:
        return None
    return Cut(sign="stalled", certain=False, limit=call.limit, earlier=(earlier.sent, earlier.reported))
