"""Collections inside a parsed value: JSON, a Python literal, YAML or XML."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from unsilent.ledger.split.collection import Collection, Record, collect, text_record
from unsilent.ledger.split.literals import OpenDict, OpenList
from unsilent.ledger.split.tables import is_header
from unsilent.text.jsontext import parsed

MAP_KEY = "map key"
MAX_DEPTH = 12
MIN_EMBEDDED_CHARS = 40
MIN_SCALAR_ITEMS = 3
MIN_SCALAR_MAP_ITEMS = 6
_SAMPLE = 20
_OPEN = (OpenDict, OpenList)
_FLAT = frozenset({str, int, float})
_CONSTANT_TEXT = {None: "", True: "true", False: "false"}

SplitText = Callable[[str], list[Collection]]


def collections_in(value: Any, shape: str, split_text: SplitText) -> list[Collection]:
    """`split_text` is asked about long strings, which may hold data of their own."""
    envelope: dict[str, Any] = {}
    found = list(_Walk(shape, split_text, envelope).visit(value, "", 0))
    for collection in found:
        collection.envelope = {**envelope, **collection.envelope}
    return found


class _Walk:
    def __init__(self, shape: str, split_text: SplitText, envelope: dict[str, Any]) -> None:
        self.shape, self.split_text, self.envelope = shape, split_text, envelope

    def visit(self, value: Any, name: str, depth: int) -> Iterator[Collection]:
        if not isinstance(value, dict | list):
            self.envelope.setdefault(name, value)
            if isinstance(value, str) and len(value) >= MIN_EMBEDDED_CHARS:
                yield from self.split_text(value)
        elif depth < MAX_DEPTH:
            if records := _records(value):
                yield collect(records, self.shape, name=name, unfinished=isinstance(value, _OPEN))
            elif isinstance(value, dict):
                for key, child in _with_named_rows(value).items():
                    yield from self.visit(child, name if key == "value" and name == "total" else str(key), depth + 1)
            else:
                for child in value:
                    yield from self.visit(child, name, depth + 1)


def _records(value: dict[str, Any] | list[Any]) -> list[Record]:
    items = _map_items(value) if isinstance(value, dict) else _list_items(value)
    if len(items) < 2 and not (items and isinstance(value, _OPEN)):
        return []
    return [record_of(item) for item in _members_of_groups(items) or items]


def _list_items(items: list[Any]) -> list[Any]:
    ends_in_a_stump = len(items) > 1 and isinstance(items[0], dict) and isinstance(items[-1], str)
    if ends_in_a_stump or (isinstance(items, OpenList) and items and isinstance(items[-1], _OPEN)):
        items = items[:-1]
    if items and isinstance(items[0], str) and isinstance(parsed(items[0]), dict):
        items = [parsed(item) or item if isinstance(item, str) else item for item in items]
    if objects := [item for item in items if isinstance(item, dict)]:
        return objects if len(objects) >= 0.8 * len(items) and _alike(objects) else []
    if rows := [item for item in items if isinstance(item, list)]:
        return _rows(rows) if len(rows) >= 0.8 * len(items) else []
    scalars = [item for item in items if item != "..."]
    is_long_text = all(isinstance(item, str) and len(item) >= MIN_EMBEDDED_CHARS for item in scalars)
    return scalars if len(scalars) >= MIN_SCALAR_ITEMS or is_long_text else []


def _rows(rows: list[list[Any]]) -> list[Any]:
    first = rows[0]
    if len(rows) > 2 and all(isinstance(cell, str) for cell in first):
        body = [[str(cell) for cell in row] for row in rows[1:_SAMPLE]]
        if is_header(first, body, needs_contrast=True):
            return [dict(zip(first, row, strict=False)) for row in rows[1:]]
    return rows


def _map_items(mapping: dict[str, Any]) -> list[Any]:
    pairs = [(key, child) for key, child in mapping.items() if not isinstance(child, _OPEN)]
    children = [child for _, child in pairs]
    if len(pairs) < 2:
        return []
    if all(isinstance(child, dict) for child in children):
        if (rows := list(children[0])) and all(key.isdigit() for key in rows) and _same_keys(children):
            return [{key: child[row] for key, child in pairs} for row in rows]  # pandas, by column
        return [{MAP_KEY: key, **child} for key, child in pairs] if _alike(children) else []
    keys_are_data = all(any(map(str.isdigit, key)) for key, _ in pairs[:_SAMPLE])
    if all(isinstance(child, list) and not any(isinstance(i, dict | list) for i in child) for child in children):
        if keys_are_data:
            return [{MAP_KEY: key, "value": child} for key, child in pairs]
        if len({len(child) for child in children}) == 1 and len(children[0]) > 1:
            return [dict(zip(mapping, row, strict=False)) for row in zip(*children, strict=True)]
    if len(pairs) >= MIN_SCALAR_MAP_ITEMS and not any(isinstance(child, dict | list) for child in children):
        values_are_alike = all(str(child)[-1:].isdigit() for child in children) and not any("_" in k for k in mapping)
        if keys_are_data or values_are_alike:
            return [{MAP_KEY: key, "value": child} for key, child in pairs]
    return []


def _same_keys(objects: Sequence[dict[str, Any]]) -> bool:
    return all(other.keys() == objects[0].keys() for other in objects)


def _alike(objects: Sequence[dict[str, Any]]) -> bool:
    sample = objects[:_SAMPLE]
    shared = set(sample[0]).intersection(*sample[1:])
    return bool(shared) and 3 * len(shared) >= min(map(len, sample))


def _members_of_groups(items: list[Any]) -> list[Any]:
    """Three stores with forty orders each are 120 orders, not three stores."""
    if not isinstance(items[0], dict):
        return []
    for key, first in items[0].items():
        if isinstance(first, list) and first and isinstance(first[0], dict):
            members = [
                {**member, **{f"{name}^": v for name, v in group.items() if not isinstance(v, dict | list)}}
                for group in items
                if isinstance(group.get(key), list)
                for member in group[key]
                if isinstance(member, dict)
            ]
            if len(members) > len(items) * max(len(items), 4):
                return members
    return []


def _with_named_rows(mapping: dict[str, Any]) -> dict[str, Any]:
    """Join `{"columns": [...], "rows": [[...]]}` into objects."""
    for key in ("columns", "header", "headers", "fields"):
        names = mapping.get(key)
        if isinstance(names, list) and names and all(isinstance(name, str) for name in names):
            for other, rows in mapping.items():
                if isinstance(rows, list) and rows and all(isinstance(row, list) for row in rows):
                    named = [dict(zip(names, row, strict=True)) for row in rows if len(row) == len(names)]
                    scalars = {name: value for name, value in mapping.items() if not isinstance(value, list)}
                    return {**scalars, other: named}
    return mapping


def record_of(item: Any) -> Record:
    if not isinstance(item, dict | list):
        return text_record(_text(item))
    if isinstance(item, dict) and _FLAT.issuperset(map(type, item.values())):
        return Record(tuple(item), tuple(map(str, item.values())), item)
    names: list[str] = []
    values: list[str] = []
    if isinstance(item, list) and not (item and isinstance(item[0], dict)):
        _flatten({str(position): cell for position, cell in enumerate(item)}, "", names, values, 0)
    else:
        _flatten(item, "", names, values, 0)
    return Record(tuple(names), tuple(values), item)


def _flatten(value: Any, path: str, names: list[str], values: list[str], depth: int) -> None:
    is_object = isinstance(value, dict)
    for key, child in value.items() if is_object else enumerate(value):
        name = (f"{path}.{key}" if path else str(key)) if is_object else path
        if not isinstance(child, dict | list):
            names.append(name)
            values.append(child if isinstance(child, str) else _text(child))
        elif depth < MAX_DEPTH:
            _flatten(child, name, names, values, depth + 1)


def _text(scalar: Any) -> str:
    return _CONSTANT_TEXT[scalar] if scalar is None or isinstance(scalar, bool) else str(scalar)


def single_row(value: Any) -> Record | None:
    """A lone object, which is what a collection cut down to one record looks like."""
    for _ in range(MAX_DEPTH):
        if isinstance(value, dict):
            if len(value) == 1 and isinstance(text := next(iter(value.values())), str) and parsed(text):
                value = parsed(text)
                continue
            nested = [child for child in value.values() if isinstance(child, list) and len(child) == 1]
            if len(value) == 1 and isinstance(only := next(iter(value.values())), dict | list):
                value = {MAP_KEY: next(iter(value)), **only} if isinstance(only, dict) else only
                continue
            if not nested or not isinstance(nested[0][0], dict):
                return record_of(value)
            value = nested[0]
        if not isinstance(value, list) or not value:
            return None
        if len(value) > 1 or not isinstance(value[0], dict):
            return record_of(value[0] if len(value) == 1 else value)
        value = value[0]
    return None
