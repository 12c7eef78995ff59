"""Which part a server leaves out. Parts of different sizes or densities show in its count; a cut by tokens does not."""

from typing import Literal

from msgspec import Struct

from unsilent.experiments.probing.gauge import CannotTell, Gauge
from unsilent.experiments.probing.results import OldMessages, Overflow

_FIRST, _MIDDLE, _LAST = 0.4, 0.9, 0.2
_TOO_LONG, _CONTROL = 2.5, 0.8
SHARES = (_FIRST + _MIDDLE + _LAST, _TOO_LONG + 0.8, _TOO_LONG + 0.4, _CONTROL, _TOO_LONG)
"""The size of each request here, in windows."""
_CODE_TOKENS = 40
OUTPUT_TOKENS = 2 * _CODE_TOKENS
_DENSE_WORD = " 7,3"
"""As long as a plain word, and three or four tokens."""
_QUESTION = "List every code number that appears in this message."
_TURN_FRAMING = 20
_BY_KEPT: dict[tuple[bool, bool], Overflow] = {
    (False, True): "drops-head",
    (True, False): "drops-tail",
    (True, True): "drops-middle",
}


class Found(Struct, frozen=True):
    overflow: Overflow
    evidence: str
    unit: Literal["tokens", "characters"] = "tokens"


def of_conversation(gauge: Gauge, window: int, kept: int | None) -> OldMessages:
    """Each message fits, and together they do not. Every choice among them has another sum."""
    room = window - gauge.overhead
    first, middle, last = (round(share * room) for share in (_FIRST, _MIDDLE, _LAST))
    answer = gauge.ask([gauge.text(size) for size in (first, middle, last)], round(SHARES[0] * window))
    if answer.error or answer.usage.input is None:
        return "unknown" if kept is not None or not answer.error else "not-dropped"
    count, slack = answer.usage.input, gauge.slack(window)
    if kept is not None and abs(count - kept) <= slack:
        return "not-dropped"
    sums: tuple[tuple[int, OldMessages], ...] = ((last, "dropped"), (first + last, "dropped-but-first"))
    extra = count - gauge.overhead
    return next((name for size, name in sums if -slack <= extra - size <= slack + _TURN_FRAMING), "unknown")


def of_one_message(gauge: Gauge, window: int, kept: int) -> Found:
    if kept <= gauge.overhead + gauge.slack(0):
        return Found("drops-all", "token counts")
    both = _count_with_dense_ends(gauge, window, tail_too=True) - kept
    if both > max(2 * gauge.slack(kept), 0.03 * kept):
        share = (_count_with_dense_ends(gauge, window, tail_too=False) - kept) / both
        return Found(_BY_KEPT[share > 0.25, share < 0.75], "token counts", "characters")
    if gauge.server == "ollama":
        return Found("drops-head", "what Ollama is known to do; its counts show the cut, and not the part")
    return _by_answers(gauge, window, kept)


def _count_with_dense_ends(gauge: Gauge, window: int, *, tail_too: bool) -> int:
    dense = _DENSE_WORD * round(0.1 * window / gauge.per_word)
    text = f"{gauge.words(4)}{dense} {gauge.text(_TOO_LONG * window)}{dense * tail_too}"
    answer = gauge.ask([text], round(SHARES[1 if tail_too else 2] * window))
    if answer.usage.input is None:
        raise CannotTell("it gave no token count for a request that should have shown which part is dropped")
    return answer.usage.input


def _by_answers(gauge: Gauge, window: int, kept: int) -> Found:
    """A missing code means something only if the model finds all three in a text of the size that is kept."""
    if not all(_codes_found(gauge, _CONTROL * kept)):
        return Found("drops-some", "token counts; the model cannot list what it reads, so the part is not known")
    head, middle, tail = _codes_found(gauge, _TOO_LONG * window)
    if middle or not (head or tail):
        return Found("drops-some", "token counts; the model's answer does not show the part")
    return Found(_BY_KEPT[head, tail], "token counts, and the model's answer for the part")


def _codes_found(gauge: Gauge, tokens: float) -> list[bool]:
    codes = [f"{gauge.code()}{place}" for place in range(3)]
    first, middle, last = (f"The code number is {code}." for code in codes)
    half = max(1.0, (tokens - gauge.overhead - 70) / 2)
    text = "\n".join([_QUESTION, first, gauge.text(half), middle, gauge.text(half), last, _QUESTION])
    said = gauge.ask([text], round(tokens), _CODE_TOKENS).text
    return [code in said for code in codes]
