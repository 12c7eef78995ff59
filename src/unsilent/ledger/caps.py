"""Step 5 of the ledger: read the limit from the size of what was left."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from unsilent.ledger.match import CUT, MISSING, Account
from unsilent.ledger.split import Collection
from unsilent.text.folding import fold, shared_prefix
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.tokens import TokenizerUnavailable, estimate_tokens, exact_counter

ELLIPSIS = compiled(r"(?: ?\[(?:\.\.\.|…)\]|\.\.\.|…{1,3})\s{0,3}$")
_MAX_EXACT_CHARS = 300_000
_OPENING = 24
_FRAGMENT = compiled(r"\s{1,4}([^\n]{1,80})$", re.MULTILINE)


class Cap(Struct, frozen=True):
    value: int
    unit: str

    def __str__(self) -> str:
        return f"{self.value:,} {self.unit}"


def is_round(number: int) -> bool:
    """One size in a hundred or fewer is this round by chance."""
    step = 100 if number <= 1000 else 200 if number <= 2400 else 500
    return number >= 100 and (number % step == 0 or number % 500 == 0 or number % 256 == 0)


def cap_of(kept: Iterable[str], mid_record: bool) -> Cap | None:
    """The round size of one of the `kept` texts, which are guesses at exactly what the limit left."""
    texts = [text for text in dict.fromkeys(kept) if text]
    for text in texts:
        if is_round(len(text)):
            return Cap(len(text), "characters")
    for text in texts:
        # A character that straddles the limit is dropped.
        size = len(text.removesuffix("\ufffd").encode("utf-8", "replace"))
        if mid_record and not text.isascii() and (limit := next(filter(is_round, range(size, size + 3)), None)):
            return Cap(limit, "bytes")
    if mid_record:
        return _token_cap(texts[:3])
    lines = [text.rstrip("\n").count("\n") + 1 for text in texts[:2]]
    return next((Cap(count, "lines") for count in lines if count % 50 == 0), None)


def _token_cap(texts: Sequence[str]) -> Cap | None:
    with suppress(TokenizerUnavailable):
        for text in (text for text in texts if len(text) <= _MAX_EXACT_CHARS):
            for tokenizer in ("o200k_base", "cl100k_base"):
                if is_round(count := exact_counter(tokenizer)(text.removesuffix("\ufffd"))):
                    return Cap(count, "tokens")
    return None


def is_about_tokens(text: str, limit: int) -> bool:
    return abs(estimate_tokens(text) - limit) <= 0.12 * limit


def what_was_left(source: str, sent: str, marker: str = "") -> Iterator[str]:
    """Guesses at the slice of `source` that stands in `sent`, the likeliest first."""
    start = max(0, sent.find(source[:_OPENING]))
    opening = source[: shared_prefix(source, sent[start:])]
    ending = source[len(source) - shared_prefix(source[::-1], sent[::-1]) :]
    if min(len(opening), len(ending)) > _OPENING:
        yield opening + ending
    yield opening
    yield sent
    if isinstance(wrapper := parsed(sent), dict) and len(wrapper) < 5:
        yield from (value for value in wrapper.values() if isinstance(value, str))
    bare = ELLIPSIS.sub("", sent[: sent.rfind(marker)] if marker and marker in sent else sent)
    yield bare
    yield bare.rstrip("\n").removesuffix("...")
    yield bare.removesuffix("\n")
    yield opening[:-1]  # what follows a cut may by chance be what followed it in the source
    yield ending


def context_in(prompt: str, collection: Collection, account: Account) -> Iterator[str]:
    """Guesses at the stretch of a prompt that holds the documents, from the first of them to where one breaks off."""
    arrived = [record.text for record, fate in zip(collection.records, account.fates, strict=True) if fate != MISSING]
    places = [place for text in arrived[:200] if (place := prompt.find(text[:80])) >= 0]
    ends = []
    for record, fate in zip(collection.records, account.fates, strict=True):
        if fate == CUT and (place := prompt.rfind(record.text[:_OPENING])) >= 0:
            ends.append(place + shared_prefix(record.text, prompt[place:]))
    if not places:
        return
    first = min(places)
    # A few characters of the next document cannot be recognised, but they end the paragraph.
    last = max(places) + len(next(text for text in arrived if prompt.startswith(text[:80], max(places))))
    if not ends and (fragment := _FRAGMENT.match(prompt, last)):
        ends += [fragment.end()] * any(record.text.startswith(fragment[1]) for record in collection.records)
    line = prompt.rfind("\n", 0, first) + 1
    for end in ends:
        for start in (first, line, prompt.rfind("\n", 0, max(0, line - 1)) + 1):
            yield prompt[start:end]


def value_cap(collection: Collection, account: Account, sent: str) -> Cap | None:
    """The one length to which values were cut, where there is one."""
    lengths = []
    for number, stub in list(account.stubs.items())[:30]:
        record = collection.records[number]
        lengths.append(_unfolded_length(record.values[stub.value], stub.kept))
    return common_cap(lengths, has_ellipsis="..." in sent or "…" in sent)


def common_cap(lengths: Sequence[int], has_ellipsis: bool) -> Cap | None:
    """The limit that texts of these lengths were cut to. It may count the ellipsis, and a cut may fall on a word."""
    if not lengths:
        return None
    usual, times = Counter(lengths).most_common(1)[0]
    longest = max(lengths)
    if not has_ellipsis and 2 * times > len(lengths) > 1 and longest - usual < 3:
        return Cap(next((n for n in range(longest - 2, longest + 3) if n % 10 == 0), longest), "characters")
    for limit in range(longest - 3, longest + (16 if longest > 100 else 5)):
        if (limit % 50 == 0 or (limit % 10 == 0 and limit < 200) or limit in (64, 128, 255, 256, 512)) and all(
            length > limit - 30 for length in lengths
        ):
            return Cap(limit, "characters")
    return None


def _unfolded_length(value: str, folded_length: int) -> int:
    return bisect_right(range(1, len(value) + 1), folded_length, key=lambda length: len(fold(value[:length])))
