"""The records in a tool's result, and how to write the same result with others."""

import ast
import csv
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from msgspec import Struct

from unsilent.text.jsontext import dumps, parsed

_MAX_DEPTH = 6
_MAX_LITERAL_CHARS = 2**20

Writer = Callable[[list[Any]], Any]


class Shape(Struct, frozen=True):
    records: list[Any]
    write: Writer


def shape_of(result: Any) -> Shape | None:
    """A list at any depth of a value or of JSON, JSON Lines, a table, paragraphs or lines."""
    if not isinstance(result, str):
        return max(_lists(result, 0), key=lambda shape: len(dumps(shape.records)), default=None)
    for read in (_in_literal, _json_lines, _table):
        if shape := read(result):
            return shape
    separator = "\n\n" if "\n\n" in result.strip() else "\n"
    parts = [part for part in result.split(separator) if part.strip()]
    return Shape(parts, separator.join) if len(parts) > 1 and parsed(result) is None else None


def _lists(value: Any, depth: int) -> Iterator[Shape]:
    if isinstance(value, list) and value and any(all(isinstance(v, kind) for v in value) for kind in (dict, str)):
        yield Shape(value, list)
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        for key, inner in value.items():
            for shape in _lists(inner, depth + 1):
                yield Shape(shape.records, partial(_replaced, value, key, shape.write))


def _replaced(envelope: dict[Any, Any], key: Any, write: Writer, records: list[Any]) -> Any:
    return {**envelope, key: write(records)}


def _in_literal(text: str) -> Shape | None:
    write: Callable[[Any], str] = repr
    if (value := parsed(text)) is not None:
        write = _json_writer(value, text)
    elif text[:1] in ("[", "{") and len(text) <= _MAX_LITERAL_CHARS:
        try:
            value = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    shape = None if value is None else shape_of(value)
    return Shape(shape.records, lambda records: write(shape.write(records))) if shape else None


def _json_writer(value: Any, text: str) -> Callable[[Any], str]:
    """The one that wrote `text`, since spaces and escapes count towards a limit."""
    layouts: list[dict[str, Any]] = [{}, {"separators": (",", ":")}, {"indent": 2}, {"indent": 4}, {"indent": 1}]
    writers: list[Callable[[Any], str]] = [
        partial(json.dumps, ensure_ascii=escapes, **layout) for escapes, layout in product((False, True), layouts)
    ]
    return next((write for write in writers if write(value) == text.strip()), writers[0])


def _json_lines(text: str) -> Shape | None:
    lines = text.strip().split("\n")
    rows = [parsed(line) for line in lines]
    if len(rows) < 2 or not all(isinstance(row, dict) for row in rows):
        return None
    write = _json_writer(rows[0], lines[0])
    return Shape(rows, lambda records: "\n".join(map(write, records)))


def _table(text: str) -> Shape | None:
    for delimiter in "\t,":
        try:
            header, *rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row] or [[]]
        except csv.Error:
            return None
        is_header = len(set(header)) == len(header) > 1 and not any(name.startswith(" ") for name in header)
        if is_header and len(rows) > 1 and all(len(row) == len(header) for row in rows):
            records = [dict(zip(header, row, strict=True)) for row in rows]
            return Shape(records, partial(_write_table, header, delimiter, "\r\n" if "\r\n" in text else "\n"))
    return None


def _write_table(header: list[str], delimiter: str, line_end: str, records: list[Any]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, header, delimiter=delimiter, lineterminator=line_end)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().removesuffix(line_end)
