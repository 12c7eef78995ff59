"""A second look before a refusal. The matcher gives its best guess; stopping a request takes more."""

from collections.abc import Sequence
from functools import cache

from unsilent.ledger.match import MISSING
from unsilent.ledger.match.anchors import is_rare, is_volatile
from unsilent.recorder.strict.declared import Declared
from unsilent.text.folding import has_phrase

KEPT_SHARE = 0.8
_OPENING = 32
_SAMPLE = 50
_SHORT = 3
_BEYOND_CHANCE = 8
"""Any prompt holds a few small numbers."""


def surely_lacking(declared: Declared, fates: bytearray, suspects: Sequence[int], text: bytes) -> list[int]:
    """Those that have a value which is nowhere in the folded `text`, in a field that their siblings have there."""

    @cache
    def starts(value: bytes) -> bool:
        return value[:_OPENING] in text if len(value) > _OPENING else has_phrase(text, value)

    witnesses = {}
    for name, values in _columns(declared, [n for n, fate in enumerate(fates) if fate != MISSING]).items():
        there = list(filter(starts, values))
        is_telling = len(set(there)) >= _BEYOND_CHANCE or any(len(value) > _SHORT for value in there)
        if is_telling and len(there) >= KEPT_SHARE * len(values):
            witnesses[name] = len(set(there))
    # When the records go without their ids and the question names one, the others only seem to lack theirs.
    columns = _columns(declared, range(len(fates))).values()
    are_all_there = any(len(set(values)) > 1 and all(map(starts, values)) for values in columns)

    def is_named(number: int) -> bool:
        return any(is_rare(own) and not is_volatile(own) and starts(own) for own in declared.own_values[number])

    def is_lacking(number: int, name: str, value: bytes) -> bool:
        if name not in witnesses or has_phrase(text, value):
            return False
        if is_volatile(value) and is_named(number):  # 1234.5 may be there as 1,234.50
            return False
        return witnesses[name] > 1 or starts(value) or not are_all_there

    return [number for number in suspects if any(is_lacking(number, *cell) for cell in declared.cells[number])]


def _columns(declared: Declared, numbers: Sequence[int]) -> dict[str, list[bytes]]:
    columns: dict[str, list[bytes]] = {}
    for number in numbers[:: 1 + len(numbers) // _SAMPLE]:
        for name, value in declared.cells[number]:
            columns.setdefault(name, []).append(value)
    return columns
