"""What became of each record of a collection in one text."""

from collections.abc import Iterable

from msgspec import Struct

MISSING, CUT, WHOLE = 0, 1, 2


class Stub(Struct, frozen=True, gc=False):
    """A value of which only the start arrived."""

    value: int
    """Its position in the record."""
    kept: int
    """How much of it is there, in folded bytes."""


class Account(Struct, kw_only=True):
    fates: bytearray
    """One of MISSING, CUT and WHOLE for each record."""
    stubs: dict[int, Stub] = {}
    inexact: set[int] = set()
    """Records that were recognised although some of their values were not found."""
    reordered: bool = False
    certain: bool = True
    """False when nothing in the text could show whether the records are there."""

    @property
    def whole(self) -> int:
        return self.fates.count(WHOLE)

    @property
    def complete(self) -> bool:
        return self.whole == len(self.fates)

    @property
    def empty(self) -> bool:
        return not any(self.fates)


def uniform(records: int, fate: int, certain: bool = True) -> Account:
    return Account(fates=bytearray([fate]) * records, certain=certain)


def best_of(records: int, accounts: Iterable[Account]) -> Account:
    """Each record's best fate. Stops asking for accounts once all are whole."""
    best = uniform(records, MISSING)
    for account in accounts:
        if account.empty:
            best.certain = best.certain and account.certain
            continue
        best = Account(
            fates=account.fates if best.empty else bytearray(map(max, best.fates, account.fates)),
            stubs={**account.stubs, **best.stubs},
            inexact=best.inexact | account.inexact,
            reordered=best.reordered or account.reordered,
        )
        if best.complete:
            break
    best.certain = best.certain or not best.empty
    return best
