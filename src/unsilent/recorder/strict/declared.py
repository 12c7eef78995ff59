"""The records of one `source` or `stage`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from unsilent.ledger.match import MISSING, WHOLE, Account, Matcher, uniform
from unsilent.ledger.split import Collection, Record, split_records
from unsilent.ledger.split.collection import collect, label
from unsilent.ledger.split.trees import record_of
from unsilent.text.folding import fold_all
from unsilent.text.jsontext import dumps, parsed

_MAX_NUMBERS = 32
"""A longer list of numbers inside a record is its embedding."""


class Declared:
    """Threads share it, so what it caches never changes."""

    def __init__(self, head: Mapping[str, Any], records: bytes, drops: Sequence[bytes]) -> None:
        """`head` is that of its event. `drops` are the bodies of `dropped` since then, and may grow."""
        self.kind, self.name, self.lane = head["kind"], head["name"], head.get("lane")
        self.site, self.total = head.get("site"), head.get("total")
        self._head, self._body, self._drops = head, records, drops
        self._idle_matchers: list[Matcher] = []

    @cached_property
    def text(self) -> str:
        return self._body.decode(errors="replace")

    @cached_property
    def collection(self) -> Collection | None:
        items = parsed(self.text)
        if isinstance(items, list):
            found = [label(collect([record_of(_without_vectors(i)) for i in items], "json"))] if items else []
        else:
            found = split_records(self.text)
        if not found:
            return None
        for record, key in zip(found[0].records, self._keys(found[0].records), strict=True):
            record.label = key or record.label
        return found[0]

    @property
    def records(self) -> list[Record]:
        return self.collection.records if self.collection else []

    @cached_property
    def keys(self) -> list[str | None]:
        return self._keys(self.records)

    @cached_property
    def cells(self) -> list[list[tuple[str, bytes]]]:
        """For each record, its fields' names and their folded values."""
        folded = iter(fold_all([value for record in self.records for value in record.values]))
        return [[(name, value) for name in record.names if (value := next(folded))] for record in self.records]

    @cached_property
    def own_values(self) -> list[list[bytes]]:
        """For each record, folded, the values that set it apart."""
        rows = [{value for _, value in cells} for cells in self.cells]
        uses = Counter(value for row in set(map(frozenset, rows)) for value in row)
        return [[value for value in row if uses[value] == 1] for row in rows]

    def account(self, text: str, folded: bytes | None = None, *, elsewhere: bool = False) -> Account:
        if not self.collection or self.text in text:
            return uniform(len(self.records), WHOLE)
        try:
            matcher = self._idle_matchers.pop()  # a matcher changes as it works
        except IndexError:
            matcher = Matcher(self.collection)
        account = matcher.account(text, folded, elsewhere=elsewhere)
        self._idle_matchers[:] = [matcher]
        return account

    def found_in(self, other: "Declared") -> set[int]:
        return {number for number, fate in enumerate(self.account(other.text).fates) if fate != MISSING}

    def dropped(self) -> set[int]:
        """Those that `dropped` was given: the same record, its key, or the record in another form."""
        numbers: dict[str, list[int]] = {}
        for number, (record, key) in enumerate(zip(self.records, self.keys, strict=True)):
            for name in {record.text, key or record.label}:
                numbers.setdefault(name, []).append(number)
        found: set[int] = set()
        unknown = []
        for text in (drop.decode(errors="replace") for drop in list(self._drops)):
            items = parsed(text)
            for item in items if isinstance(items, list) else [items or text]:
                if same := numbers.get(item if isinstance(item, str) else dumps(_without_vectors(item))):
                    found.update(same)
                else:
                    unknown.append(item)
        if unknown:
            found.update(number for number, fate in enumerate(self.account(dumps(unknown)).fates) if fate != MISSING)
        return found

    def _keys(self, records: Sequence[Record]) -> list[str | None]:
        computed, field = self._head.get("keys"), self._head.get("key")
        if computed and len(computed) == len(records):
            return list(computed)
        return [_field(record, field) if field else None for record in records]


def _field(record: Record, field: str) -> str | None:
    """The field itself; if that is empty, a nested one of its name, as in a document's `metadata`."""
    cells = [(name, value) for name, value in zip(record.names, record.values, strict=True) if value]
    nested = [value for name, value in cells if name.endswith(f".{field}")]
    return next((value for name, value in cells if name == field), nested[0] if nested else None)


def _without_vectors(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_vectors(item) for name, item in value.items() if not _is_vector(item)}
    return value


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and len(value) > _MAX_NUMBERS and isinstance(value[0], float)
