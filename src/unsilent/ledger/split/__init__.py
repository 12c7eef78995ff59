"""Step 1 of the ledger: find the collections of records in a text."""

import re
from collections.abc import Sequence
from functools import partial

from unsilent.ledger.split.collection import Collection, Record, collect, label, text_record
from unsilent.ledger.split.literals import OpenDict, find_literals
from unsilent.ledger.split.markup import read_markup
from unsilent.ledger.split.prose import split_prose, with_fields
from unsilent.ledger.split.tables import find_tables
from unsilent.ledger.split.trees import SplitText, collections_in, single_row
from unsilent.ledger.split.yamltext import read_yaml
from unsilent.model import Document
from unsilent.text.jsontext import loads
from unsilent.text.patterns import compiled

__all__ = ["Collection", "Record", "lone_row", "split_documents", "split_records"]

MAX_NESTED_TEXTS = 4
_BLANK_LINES = compiled(r"\n\n\n+")
_LINE_NUMBER = compiled(r"^(?: {1,6}(?=\d+[\t→])|(?=\d+(?:  |→)))(\d{1,6})(?:\t|→|  )", re.MULTILINE)


def split_records(text: str) -> list[Collection]:
    """The collections in `text`, largest first."""
    return [label(collection) for collection in _split(text, 0)]


def split_documents(documents: Sequence[Document]) -> Collection:
    return label(collect([text_record(document.text) for document in documents], "documents"))


def lone_row(text: str) -> Record | None:
    """The one object in a text that holds no collection."""
    values = [literal.value for literal in find_literals(text)] or [*read_yaml(text), read_markup(text)[0]]
    return next(filter(None, map(single_row, values)), None) or next(iter(with_fields([text.strip()])), None)


def _split(text: str, nesting: int) -> list[Collection]:
    if nesting > MAX_NESTED_TEXTS:
        return []
    nested = partial(_split, nesting=nesting + 1)
    if text.lstrip()[:1] in ("[", "{", '"'):
        try:
            return _largest_first(collections_in(loads(text), "json", nested))
        except ValueError:
            pass
    text = _without_line_numbers(text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n"))
    text = _BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text
    best: list[Collection] = []
    for splitter in (_literals, _markup, _yaml, _tables):
        if not (found := splitter(text, nested)):
            continue
        if _covers(found, text, 0.35):
            return _largest_first(found)
        best = max(best, found, key=_extent)
    if not _covers(best, text, 0.25) and (prose := split_prose(text)):
        best.append(prose)
    return _largest_first(best)


def _without_line_numbers(text: str) -> str:
    """File viewers number each line from 1. A column of ids that does so has a header above it."""
    opening = text[:4000]
    if "1\t" not in opening and "1→" not in opening and "1  " not in opening:
        return text
    numbers, first = _LINE_NUMBER.findall(opening), _LINE_NUMBER.search(opening)
    if numbers[:3] != ["1", "2", "3"] or not first or text[: first.start()][-2:] not in ("", "\n", "\n\n", ":\n"):
        return text
    return _LINE_NUMBER.sub("", text)


def _literals(text: str, nested: SplitText) -> list[Collection]:
    if not (values := [literal.value for literal in find_literals(text)]):
        return []
    # JSON Lines, one block per record, and what follows a cut in the middle of an array.
    objects = [value for value in values if isinstance(value, dict) and not isinstance(value, OpenDict)]
    rows = [value for value in values if type(value) is list and not isinstance(value[0], dict | list)]
    for loose in (objects, rows if 2 * len(rows) > text.count("\n") > 0 else []):
        if len(loose) > 1 and (pooled := collections_in(loose, "json", nested)):
            taken = set(map(id, loose))
            rest = [value for value in values if id(value) not in taken]
            return [found for value in rest for found in collections_in(value, "json", nested)] + pooled
    return [found for value in values for found in collections_in(value, "json", nested)]


def _markup(text: str, nested: SplitText) -> list[Collection]:
    value, shape = read_markup(text)
    return collections_in(value, shape, nested) if value else []


def _yaml(text: str, nested: SplitText) -> list[Collection]:
    return max((collections_in(value, "yaml", nested) for value in read_yaml(text)), key=_extent, default=[])


def _tables(text: str, _nested: SplitText) -> list[Collection]:
    return find_tables(text)


def _extent(collections: Sequence[Collection]) -> int:
    """About how much text the collections take: their values, and what their shape wraps each value in."""
    total = 0
    for collection in collections:
        names = collection.records[0].names
        name_chars = sum(len(name.rpartition(".")[2]) for name in names)
        wrapping = {"json": name_chars, "yaml": name_chars, "xml": 2 * name_chars}.get(collection.shape, 0)
        total += collection.size + len(collection.records) * (wrapping + 4 * len(names)) * (not collection.is_prose)
    return total


def _covers(collections: Sequence[Collection], text: str, share: float) -> bool:
    return bool(collections) and _extent(collections) >= share * (len(text) - text.count(" ") - 5 * text.count("\\u"))


def _largest_first(collections: Sequence[Collection]) -> list[Collection]:
    """Parts with the same fields are one collection."""
    merged: dict[object, Collection] = {}
    for collection in collections:
        key = (collection.fields, collection.shape, collection.name if collection.is_prose else "")
        if first := merged.get(key):
            first.records += collection.records
            first.size += collection.size
        else:
            merged[key] = collection
    return sorted(merged.values(), key=lambda collection: -collection.size)
