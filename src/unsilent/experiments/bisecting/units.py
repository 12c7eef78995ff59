"""The unit of a limit is the one in which records of every size and script stop at the same amount."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from unsilent.experiments.bisecting.search import Search, Trial
from unsilent.text.tokens import estimate

Unit = Literal["records", "characters", "bytes", "tokens"]
End = Literal["head", "tail", "middle", "both ends", "scattered", "all"]
Counter = Callable[[str], int]

# Records of one kind differ a little in size, and a cut may add a note of its own.
_NEXT_RECORD = 1.1
_SLACK = 0.02
_ESTIMATE_SLACK = 0.1


class Bracket(Struct, frozen=True):
    low: float
    high: float


def size(text: str, unit: Unit, tokens: Counter | None) -> int:
    if unit == "tokens":
        return tokens(text) if tokens else estimate(text).likely
    return len(text.encode("utf-8", "replace")) if unit == "bytes" else len(text)


def fitting_units(
    searches: Sequence[tuple[Search, int]], tokens: Counter | None, *, are_texts_as_sent: bool
) -> dict[Unit, Bracket]:
    """Each search comes with its threshold. Gives the units that no search rules out, and where the limit lies."""
    units: tuple[Unit, ...] = ("records", "characters", "bytes", "tokens")
    fitting: dict[Unit, Bracket] = {}
    for unit in units:
        brackets = [_bracket(search, threshold, unit, tokens) for search, threshold in searches]
        low, high = max(b.low for b in brackets), min(b.high for b in brackets)
        if low <= high * (1 if unit == "records" else 1 + _SLACK):
            fitting[unit] = Bracket(min(low, high), max(low, high))
    # A slice leaves exactly the same amount every time, which no other unit does by chance.
    cut = [trial.text for search, _ in searches for trial in search.decided.values() if _is_cut(trial)]
    left = {unit: {size(text, unit, tokens) for text in cut} for unit in fitting if unit in ("characters", "bytes")}
    exact: dict[Unit, Bracket] = {
        unit: Bracket(min(sizes), min(sizes)) for unit, sizes in left.items() if len(sizes) == 1
    }
    is_cut_everywhere = all(any(map(_is_cut, search.decided.values())) for search, _ in searches)
    return exact if exact and are_texts_as_sent and is_cut_everywhere and len(searches) > 1 else fitting


def ignores_tokens(words: tuple[Search, int], letters: tuple[Search, int]) -> bool:
    """Estimates are too wide to rule tokens out. These two kinds differ only in text that all tokenizers agree on."""
    (of_words, fitting_words), (of_letters, fitting_letters) = words, letters
    if not fitting_letters or not 0 < fitting_words < of_words.maximum:
        return False
    too_many = estimate(of_words.decided[fitting_words].text).likely * (1 + 1 / fitting_words)
    return estimate(of_letters.decided[fitting_letters].text).likely > too_many * (1 + _ESTIMATE_SLACK)


def _is_cut(trial: Trial) -> bool:
    return bool(trial.arrived) and not trial.passed


def _bracket(search: Search, threshold: int, unit: Unit, tokens: Counter | None) -> Bracket:
    """The limit is at least what passed, and less than that with one more record."""
    is_open = threshold == search.maximum
    if unit == "records":
        return Bracket(threshold, float("inf") if is_open else threshold)
    text = search.decided[threshold].text
    low = high = size(text, unit, tokens)
    if unit == "tokens" and not tokens:
        count = estimate(text)
        low, high = count.least, count.most
    return Bracket(low, float("inf") if is_open else high * (1 + _NEXT_RECORD / threshold))


def lost_end(trial: Trial) -> End:
    kept = sorted(trial.arrived)
    if not kept:
        return "all"
    gaps = sum(after - before > 1 for before, after in pairwise(kept))
    has_head, has_tail = kept[0] == 0, kept[-1] == trial.sent - 1
    if gaps:
        return "middle" if gaps == 1 and has_head and has_tail else "scattered"
    return "tail" if has_head else "head" if has_tail else "both ends"
