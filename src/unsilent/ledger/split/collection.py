"""Records, and the names by which a report calls them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from msgspec import Struct

from unsilent.text.jsontext import dumps
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head
from unsilent.text.terminal import width

TEXT = "text"
"""The name of the only field of a record that is plain text."""

LABEL_COLUMNS = 40
_ID_FIELD = compiled(r"(?i)(?:^|[_. ])(?:id|key|sku|code|no|number|uuid)$|[a-z]Id$|编号|单号|编码|工号|序号")
ID_TOKEN = compiled(r"(?<![A-Za-z0-9_-])(?:[A-Za-z]{1,12}[-_]?\d{1,20}[A-Za-z0-9_-]{0,30}|\d{4,20}(?![\d:./-]))")


class Record(Struct, eq=False, gc=False):
    names: tuple[str, ...]
    """A field inside a nested list repeats its name."""
    values: tuple[str, ...]
    raw: Any
    _labels: "_Labels | None" = None
    _position: int = 0

    @property
    def label(self) -> str:
        """Empty until its collection is labelled."""
        return self._labels.texts[self._position] if self._labels else ""

    @label.setter
    def label(self, text: str) -> None:
        if self._labels:
            self._labels.texts[self._position] = text

    @property
    def text(self) -> str:
        return self.raw if isinstance(self.raw, str) else dumps(self.raw)


class Collection(Struct, kw_only=True, eq=False):
    records: list[Record]
    shape: str
    """How it was written: `json`, `table`, `yaml`, `xml`, `html`, `list`, `documents` or a kind of prose."""
    size: int
    """Characters in its values."""
    name: str = ""
    """The key or element that holds it."""
    envelope: Mapping[str, Any] = {}
    """The plain values beside it, by key: where a total or a cursor would be."""
    unfinished: bool = False
    """The text stops inside it. The record at that place is left out."""

    @property
    def noun(self) -> str:
        return self.shape[:-1] if self.shape in ("documents", "lines", "paragraphs", "sentences") else "record"

    @property
    def is_prose(self) -> bool:
        return self.records[0].names == (TEXT,)

    @property
    def fields(self) -> frozenset[str]:
        return frozenset(self.records[0].names)


def text_record(text: str) -> Record:
    return Record((TEXT,), (text,), text)


def collect(records: list[Record], shape: str, **details: Any) -> Collection:
    values = list(chain.from_iterable([record.values for record in records]))
    size = sum(map(len, values)) + len(values)
    return Collection(records=records, shape=shape, size=size, **details)


def label(collection: Collection) -> Collection:
    """Give each record a name of its own. Few are ever named, so the names wait until one is asked for."""
    labels = _Labels(collection.records)
    for position, record in enumerate(collection.records):
        record._labels, record._position = labels, position
    return collection


class _Labels:
    def __init__(self, records: Sequence[Record]) -> None:
        # Not the records themselves: the garbage collector does not see them, so a cycle would never be freed.
        self._names, self._values = [record.names for record in records], [record.values for record in records]

    @cached_property
    def texts(self) -> list[str]:
        if self._names[0] == (TEXT,):
            labels = _text_labels([values[0] for values in self._values])
        else:
            labels = _field_labels(list(map(Record, self._names, self._values, repeat(None))))
        uses = Counter(labels)
        return [text if uses[text] == 1 and text else f"{text} (#{n})".lstrip() for n, text in enumerate(labels, 1)]


def _field_labels(records: Sequence[Record]) -> list[str]:
    sample = [_cells(record) for record in records[:: max(1, len(records) // 50)]]
    names = [name for name in sample[0] if len({cells.get(name) for cells in sample}) > 1] or list(sample[0])
    different_rows = len({record.values for record in records})
    for name in [name for name in names if _ID_FIELD.search(name)][:3] + names[:2]:
        column = [record.values[record.names.index(name)] if name in record.names else "" for record in records]
        # A few namesakes do not spoil a name, but a count or a price that happens to be unique is no name.
        is_name = _ID_FIELD.search(name) or name == records[0].names[0] or not column[0].replace(".", "").isdigit()
        if is_name and len(set(column)) >= 0.9 * different_rows and all(column):
            return _text_labels(column) if max(map(len, column)) > LABEL_COLUMNS else list(map(_short, column))
    shown = list(sample[0]) if len(sample[0]) <= 3 else names[:3]
    return [_row_label(_cells(record), shown) for record in records]


def _cells(record: Record) -> dict[str, str]:
    return dict(zip(record.names, record.values, strict=True))


def _row_label(cells: Mapping[str, str], names: Sequence[str]) -> str:
    shown = [("" if name.isdigit() else f"{name}=") + _short(cells[name]) for name in names if name in cells]
    return f"({', '.join(shown)})"


def _text_labels(texts: Sequence[str]) -> list[str]:
    return (
        _if_distinct(map(_id_in, texts))
        or _if_distinct(_short(text, LABEL_COLUMNS // 2) for text in texts)
        or list(map(_short, texts))
    )


def _id_in(text: str) -> str | None:
    token = ID_TOKEN.search(text, 0, 60)
    return token[0] if token and (token.start() < 8 or not token[0].isdigit()) else None  # later numbers are amounts


def _if_distinct(labels: Iterable[str | None]) -> list[str]:
    seen: dict[str, None] = {}
    for text in labels:
        if text is None or text in seen:
            return []
        seen[text] = None
    return list(seen)


def _short(text: str, columns: int = LABEL_COLUMNS) -> str:
    if len(text) <= LABEL_COLUMNS // 2 and "\n" not in text:
        return text
    chars = columns if width(text[:columns]) < 1.3 * columns else columns // 2
    opening = head(text, chars + 1)
    if not opening.endswith("..."):
        return opening
    words = opening[:-3].rpartition(" ")[0]
    return (words if 2 * len(words) > chars else opening[:chars]).rstrip(".,;:，。；：") + "..."
