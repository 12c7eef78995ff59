"""A file of the user's own records, whose names and values go to the user's code as they are."""

import csv
import io
import json
import os
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from unsilent.experiments.bisecting.shapes import shape_of
from unsilent.text.jsontext import loads, parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted
from unsilent.text.saved import saved_bytes, saved_text
from unsilent.text.table_rows import is_total, is_units

MAX_BYTES = 256 << 20
_HEADER_WITHIN = 20
_COMMENT = compiled(r"(?m)^[ \t]*(?:#|//).*")
_JSON_START = compiled(r'\s*(?:\[\s*)?(?:\{\s*"|\{\s*\})|\s*\[\s*(?:"|\])')
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_records(path: str | os.PathLike[str]) -> list[Any]:
    """JSON, JSON Lines, CSV, paragraphs or lines. Raises `OSError`, or `ValueError` with the place."""
    if (data := saved_bytes(path, MAX_BYTES)).startswith(_WORKBOOKS):
        raise ValueError("it is a workbook or an archive; save it as CSV")
    text, suffix = saved_text(data), Path(path).suffix.lower()
    if suffix in (".json", ".jsonl") or _JSON_START.match(_COMMENT.sub("", text[:10_000])):
        return _values(_COMMENT.sub("", text))
    if suffix in (".csv", ".tsv") and (rows := _table(text)) is not None:
        return rows
    return shape.records if (shape := shape_of(text)) else []


def _values(text: str) -> list[Any]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_lines = not lines or (len(lines) > 1 and (parsed(lines[0][1]) is not None or lines[0][1].startswith('"')))
    if is_lines:
        return [_value(line, number) for number, line in lines]
    if isinstance(whole := _value(text, 1), list):
        return whole
    return shape.records if isinstance(whole, dict) and (shape := shape_of(whole)) else [whole]


def _value(text: str, line: int) -> Any:
    try:
        return loads(text)
    except json.JSONDecodeError as error:
        place = f"line {line + error.lineno - 1}, column {error.colno}"
        raise ValueError(f"{place}: not valid JSON ({error.msg.lower()})") from None


def _table(text: str) -> list[dict[str, str]] | None:
    """None for one column. The header is the first row that names the columns, since a title may stand above it."""
    text = text.replace("\0", "")  # the csv module of Python 3.10 refuses it
    (_, columns), delimiter = max(((_columns(text, each), each) for each in ",\t;"), key=lambda found: found[0])
    if columns < 2:
        return None
    rows = _rows(text, delimiter)
    # pandas leaves its index without a name.
    starts = (at for at, (_, cells) in enumerate(rows) if len(cells) >= columns and all(cells[1:columns]))
    start = next(starts, 0)
    header = [name.strip() for name in rows[start][1][: max(columns, _width(rows[start][1]))]]
    if len(set(header)) < len(header):
        raise ValueError(f"line {rows[start][0]}: expected a header with a different name for each column")
    records = []
    for line, cells in _without_units_and_total(rows[start + 1 :]):
        if _width(cells) > len(header):
            raise ValueError(
                f"line {line}: it has {counted(_width(cells), 'cell')} and the header has {len(header)}; "
                "put quotes around a cell that holds the separator"
            )
        records.append(dict(zip(header, cells + [""] * len(header), strict=False)))
    return records


def _without_units_and_total(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    body = [cells for _, cells in rows]
    has_total = len(body) > 2 and is_total(body[-1], body[:-1])
    has_units = len(body) > 1 and is_units(body[0], body[1:])
    return rows[has_units : len(rows) - has_total]


def _columns(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows agree on a number of columns, and that number."""
    reader = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [cells for cells in islice(reader, _HEADER_WITHIN) if len(cells) > 1 and _width(cells)]
    count, length = max(((count, length) for length, count in Counter(map(len, rows)).items()), default=(0, 0))
    return count, max((_width(cells) for cells in rows if len(cells) == length), default=0)


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    limit = csv.field_size_limit(MAX_BYTES)
    try:
        return [(reader.line_num, cells) for cells in reader if _width(cells)]
    except csv.Error:
        raise ValueError(f"line {reader.line_num}: a quote is not closed, or stands inside a quoted cell") from None
    finally:
        csv.field_size_limit(limit)


def _width(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)
