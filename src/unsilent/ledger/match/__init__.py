"""Steps 2 and 3 of the ledger: recognise a collection's records in a text, and account for each."""

from functools import cached_property

from unsilent.ledger.match.anchors import Siblings
from unsilent.ledger.match.fates import CUT, MISSING, WHOLE, Account, best_of, uniform
from unsilent.ledger.match.rows import Table, compare_rows, is_wordless
from unsilent.ledger.match.wholeness import judge
from unsilent.ledger.split import Collection, Record
from unsilent.text.folding import fold, has_phrase, unescape

__all__ = ["CUT", "MAX_SECOND_OPINION_CHARS", "MISSING", "WHOLE", "Account", "Matcher", "best_of", "uniform"]

FIELDS_TO_TRUST = 2
FULL = 0.95
"""Once the records found make up this share of a text, it has no room for the others in another form."""
MAX_SECOND_OPINION_CHARS = 100_000
"""In a longer text, rows are compared only where values leave real doubt."""


class Matcher:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection

    @cached_property
    def _different(self) -> list[Record]:
        firsts: dict[tuple[str, ...], Record] = {}
        for record in self.collection.records:
            firsts.setdefault(record.values, record)
        return list(firsts.values())

    @cached_property
    def _twin_of(self) -> list[int]:
        """For each record, its place among the different ones."""
        numbers = {record.values: number for number, record in enumerate(self._different)}
        return [numbers[record.values] for record in self.collection.records]

    @cached_property
    def _siblings(self) -> Siblings:
        return Siblings(self._different)

    @cached_property
    def _table(self) -> Table:
        return Table.of(self._different)

    def account(self, text: str, folded: bytes | None = None, *, elsewhere: bool = False) -> Account:
        """`elsewhere` is for a text that was not made from this collection, where naming a record is not having it."""
        folded = fold(text) if folded is None else folded
        account = self._account_different(text, folded, elsewhere) if folded else uniform(len(self._different), MISSING)
        if not (elsewhere or account.complete):
            account = self._by_letter(account, text)
        if len(self._different) < len(self.collection.records):
            account.fates = bytearray(account.fates[twin] for twin in self._twin_of)
            account.stubs = {n: account.stubs[twin] for n, twin in enumerate(self._twin_of) if twin in account.stubs}
        return account

    def _account_different(self, text: str, folded: bytes, elsewhere: bool) -> Account:
        records = len(self._different)
        spots, anchored, decided = self._search(folded)
        all_named = len({number for _, number in spots}) == records
        account = judge(self._siblings, folded, spots, in_substance=elsewhere and not all_named)
        if account.complete and (not account.inexact or len(text) > MAX_SECOND_OPINION_CHARS):
            return account
        if self.collection.is_prose and spots:
            return self._with_plain_lines(account, folded, decided)
        if (elsewhere or self.collection.is_prose) and 2 * len(anchored) > records:
            return account
        doubts = sum(account.fates[number] != WHOLE and number not in account.stubs for number in account.inexact)
        wants_rows = doubts > 2 or (account.inexact and len(text) <= MAX_SECOND_OPINION_CHARS)
        if (wants_rows or len(decided) < records) and (by_row := compare_rows(self._table, text, elsewhere)):
            return _combined(account, by_row, decided)
        if all_named or len(decided) == records:
            return account
        return self._by_plain_words(account, folded, spots, anchored, elsewhere)

    @cached_property
    def _bare_values(self) -> list[str]:
        """Those of a list of plain values. Empty for rows and for prose."""
        records = self.collection.records
        is_a_list = self.collection.shape == "json" and all(len(record.values) == 1 for record in records)
        return [record.values[0] for record in records] if is_a_list else []

    def _by_letter(self, account: Account, text: str) -> Account:
        """Folding erases a value such as `,` or `<=`, and the edges of values that were joined with nothing between."""
        if not self._bare_values:
            return account
        if "".join(self._bare_values) in text:
            return uniform(len(self._different), WHOLE)
        characters = set(text + unescape(text))
        values = enumerate(record.values[0] for record in self._different)
        found = [number for number, value in values if is_wordless(value) and characters.issuperset(value)]
        if not account.empty or len(found) == len(self._different):  # any other text has a few signs too
            for number in found:
                account.fates[number] = WHOLE
        return account

    def _search(self, folded: bytes) -> tuple[list[tuple[int, int]], set[int], set[int]]:
        """Where anchors stand; the records that have one; and those whose anchor would be there if they were."""
        records = len(self._different)
        spots: list[tuple[int, int]] = []
        anchored: set[int] = set()
        decided: set[int] = set()
        kept_fields = 0
        for anchors in self._siblings.anchors():
            found = anchors.find(folded)
            anchored |= anchors.records
            if found:
                spots += found
                kept_fields += 1
                if not anchors.volatile:
                    decided |= anchors.records
                located = {number for _, number in spots}
                fills_the_text = sum(sum(map(len, self._siblings.values[n])) for n in located) >= FULL * len(folded)
                # Fields that were left out count towards filling it, so a short text gets the look at a second field.
                is_full = fills_the_text and len(folded) > MAX_SECOND_OPINION_CHARS
                is_settled = len(decided) == records and (is_full or kept_fields >= FIELDS_TO_TRUST)
                if is_settled or len(located) == records:
                    break
        return spots, anchored, decided

    def _with_plain_lines(self, account: Account, folded: bytes, decided: set[int]) -> Account:
        """A line such as `else:` is there if its words are, or if the lines around it are."""
        for number, (line,) in enumerate(self._siblings.values):
            if number not in decided and not account.fates[number]:
                follows_a_kept_line = number > 0 and account.fates[number - 1] == WHOLE
                is_there = has_phrase(folded, line) if line else follows_a_kept_line
                account.fates[number] = WHOLE if is_there else MISSING
        return account

    def _by_plain_words(
        self, account: Account, folded: bytes, spots: list[tuple[int, int]], anchored: set[int], elsewhere: bool
    ) -> Account:
        records = len(self._different)
        if not spots:
            words = self._siblings.plain_words
            spots, anchored = words.find(folded), anchored | words.records
            account = judge(self._siblings, folded, spots, in_substance=True)
        if account.empty:
            account.certain = elsewhere or 2 * len(anchored) > records
        else:
            for number in set(range(records)) - anchored:  # nothing shows that these went
                account.fates[number] = WHOLE
                account.inexact.add(number)
        return account


def _combined(by_value: Account, by_row: Account, decided: set[int]) -> Account:
    """Rows are the better witness, but only values show a record that is cut, or that stands outside the rows."""
    for number, fate in enumerate(by_value.fates):
        if by_row.fates[number] == WHOLE and number not in by_row.inexact:
            continue
        if fate == CUT and (number in by_value.stubs or not by_row.fates[number]):
            by_row.fates[number] = CUT
        elif fate == WHOLE and number in decided and (number not in by_value.inexact or by_row.inexact):
            by_row.fates[number] = WHOLE
    by_row.stubs = {number: stub for number, stub in by_value.stubs.items() if by_row.fates[number] == CUT}
    return by_row
