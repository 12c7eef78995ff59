"""A record's anchor is in the text. Is the rest of it there too?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby

from msgspec import Struct

from unsilent.ledger.match.anchors import LONG_VALUE, Siblings, is_rare, is_volatile
from unsilent.ledger.match.fates import CUT, MISSING, WHOLE, Account, Stub
from unsilent.text.folding import shared_prefix

MIN_STUB = 12
MIN_TELLING = 4
MIN_TIMESTAMP = 16
REWORDED_SHARE = 0.7
SUBSTANCE_SHARE = 0.75


class _Sighting(Struct, gc=False):
    start: int
    end: int
    """From the anchor of the record before it to the anchor of the record after it."""
    absent: list[int]
    """Positions of the values that are not in that stretch."""


def judge(siblings: Siblings, text: bytes, spots: list[tuple[int, int]], in_substance: bool) -> Account:
    """`in_substance` counts a record only if most of its values are there, not a mere mention."""
    sightings = _sightings(siblings, text, spots)
    fates = bytearray(len(siblings.records))
    for number in sightings:
        fates[number] = WHOLE
    order = list(sightings)
    account = Account(fates=fates, reordered=order != sorted(order))
    if lacking := [number for number, sighting in sightings.items() if sighting.absent]:
        account.inexact = set(lacking)
        fields = cache(partial(_KeptFields, siblings, sightings))
        neighbours = bytes([MISSING, *fates, MISSING])
        for number in lacking:
            values, sighting = siblings.values[number], sightings[number]
            absent, stub = _closer_look(values, sighting, text)
            if stub and _is_in_another_field(siblings, sightings, number, stub):
                absent, stub = [*absent, stub.value], None
            at_a_cut = MISSING in (neighbours[number], neighbours[number + 2])
            if in_substance and _is_a_mention(values, absent):
                fates[number] = MISSING
            elif stub:
                fates[number], account.stubs[number] = CUT, stub
            else:
                fates[number] = fields().fate(number, absent, at_a_cut)
    return account


def _is_a_mention(values: Sequence[bytes], absent: Sequence[int]) -> bool:
    """Or a namesake: one with another id is another record."""
    lacks_its_id = any(is_rare(values[position]) and not is_volatile(values[position]) for position in absent)
    return lacks_its_id or len(values) - len(absent) < SUBSTANCE_SHARE * len(values)


def _around(siblings: Siblings, sightings: dict[int, _Sighting], number: int) -> Iterator[tuple[str, bytes]]:
    """The fields and values that account for a record's stretch of the text: its own and its neighbours'."""
    for near in (number - 1, number, number + 1):
        if sighting := sightings.get(near):
            for position, field in enumerate(zip(siblings.records[near].names, siblings.values[near], strict=False)):
                if position not in sighting.absent:
                    yield field


def _is_in_another_field(siblings: Siblings, sightings: dict[int, _Sighting], number: int, stub: Stub) -> bool:
    """A text that uses the first words of its title does not show that the title was cut."""
    name, start = siblings.records[number].names[stub.value], siblings.values[number][stub.value][: stub.kept]
    return any(other != name and start in value for other, value in _around(siblings, sightings, number))


def _sightings(siblings: Siblings, text: bytes, spots: list[tuple[int, int]]) -> dict[int, _Sighting]:
    """Of the places where a record's anchors stand, the one with most of its values."""
    stretches = [(number, [place for place, _ in group]) for number, group in groupby(sorted(spots), lambda s: s[1])]
    before = [0, *(places[-1] + 1 for _, places in stretches)]
    after = [*(places[0] for _, places in stretches[1:]), len(text)]
    best: dict[int, _Sighting] = {}
    for (number, places), start, end in zip(stretches, before, after, strict=False):
        if (earlier := best.get(number)) and not earlier.absent:
            continue
        values = siblings.values[number]
        reach = 3 * sum(map(len, values)) + 60 * len(values) + 200
        start, end = max(start, places[0] - reach), min(end, places[-1] + reach)
        absent = [position for position, value in enumerate(values) if text.find(value, start, end) < 0]
        if not earlier or len(absent) < len(earlier.absent):
            best[number] = _Sighting(start, end, absent)
    return best


def _closer_look(values: Sequence[bytes], sighting: _Sighting, text: bytes) -> tuple[list[int], Stub | None]:
    """Sort the values that are not there letter for letter into reworded, cut short and absent."""
    absent, stub = [], None
    for position in sighting.absent:
        value = values[position]
        if len(value) <= MIN_STUB or is_volatile(value):
            absent.append(position)
            continue
        kept, after = _longest_start(value, text, sighting)
        if _is_reworded(value[kept:], text[after : sighting.end]):
            continue
        # A body that opens with its title has not arrived in part just because the title has.
        if kept and all(shared_prefix(other, value) + 2 < kept for other in _present(values, sighting)):
            stub = stub or Stub(position, kept)
        else:
            absent.append(position)
    return absent, stub


def _present(values: Sequence[bytes], sighting: _Sighting) -> Iterator[bytes]:
    absent = set(sighting.absent)
    return (value for position, value in enumerate(values) if position not in absent)


def _longest_start(value: bytes, text: bytes, sighting: _Sighting) -> tuple[int, int]:
    """How much of the value's start is there, and where that ends."""
    kept, after = 0, sighting.start
    found = text.find(value[:MIN_STUB], sighting.start, sighting.end)
    while found >= 0:
        kept = shared_prefix(value, text[found : found + len(value)])
        after = found + kept
        found = text.find(value[: kept + 1], found + 1, sighting.end)
        if found >= 0 and found < after:  # text that repeats itself; looking on would take quadratic time
            break
    return kept, after


def _is_reworded(rest: bytes, stretch: bytes) -> bool:
    """Stripped tags, masked addresses and line numbers change a text without shortening it much."""
    if 3 * len(stretch) < len(rest):
        return False
    words = [word for word in rest.split() if len(word) > 3]
    there = set(stretch.split())
    found = sum(len(word) for word in words if word in there)
    return bool(words) and found >= REWORDED_SHARE * sum(map(len, words)) and 2 * len(stretch) >= found


class _KeptFields:
    """A field that no sibling kept was left out. One that some kept shows who is missing."""

    def __init__(self, siblings: Siblings, sightings: dict[int, _Sighting]) -> None:
        self._siblings = siblings
        self._kept: Counter[str] = Counter()
        self._lacked: Counter[str] = Counter()
        self._uses: Counter[bytes] = Counter()
        self._has_own_value: set[str] = set()
        present = []
        for number, sighting in sightings.items():
            names, absent = siblings.records[number].names, set(sighting.absent)
            for position, value in self._telling(number):
                self._uses[value] += 1
                if position in absent:
                    self._lacked[names[position]] += 1
                else:
                    present.append((number, names[position], value))
        kept = [(name, value) for number, name, value in present if not self._is_quoted(sightings, number, name, value)]
        self._kept.update(name for name, _ in kept)
        self._has_own_value = {name for name, value in kept if self._uses[value] == 1}

    def _is_quoted(self, sightings: dict[int, _Sighting], number: int, name: str, value: bytes) -> bool:
        """A title that stands in a text, where all texts were sent, does not show that titles were sent."""
        around = _around(self._siblings, sightings, number) if name in self._lacked else ()
        return any(other not in self._lacked and len(text) > len(value) and value in text for other, text in around)

    def _telling(self, number: int) -> list[tuple[int, bytes]]:
        values = self._siblings.values[number]
        return [
            (position, value)
            for position, value in enumerate(values)
            if len(value) >= MIN_TIMESTAMP or (len(value) >= MIN_TELLING and not is_volatile(value))
        ]

    def fate(self, number: int, absent: list[int], at_a_cut: bool) -> int:
        names, values = self._siblings.records[number].names, self._siblings.values[number]
        if not any(self._kept[names[position]] for position in absent):
            return WHOLE
        gone = set(absent)
        telling = self._telling(number)
        present = [names[position] for position, _ in telling if position not in gone]
        lacks = [
            position
            for position, _ in telling
            if position in gone and (self._kept[names[position]] > 1 or names[position] in self._has_own_value)
        ]
        if not lacks:
            return WHOLE
        own = [i for i in lacks if names[i] in self._has_own_value and self._uses[values[i]] == 1]
        if len(present) <= 1 and (own or len(lacks) > 1):
            return CUT if at_a_cut and len(values) == 1 else MISSING  # the id survives elsewhere, the record does not
        for position in lacks:
            name = names[position]
            all_others_have_it = self._lacked[name] <= 2 and self._kept[name] >= self._lacked[name]
            part_of_a_nested_list = name in present and position in own
            if (at_a_cut and all_others_have_it) or part_of_a_nested_list or len(values[position]) > LONG_VALUE:
                return CUT
        return WHOLE
