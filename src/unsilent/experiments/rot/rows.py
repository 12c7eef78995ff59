"""Rows of named fields, from JSON Lines, a JSON array, CSV or TSV as people and spreadsheets save them.

for row in read_rows("cases.csv", known=("question", "answer", "expected")):
    question, answers = row.required("question"), row.texts("answer", "expected")
"""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from unsilent.text.jsontext import dumps, parsed
from unsilent.text.phrasing import counted, head, listed
from unsilent.text.saved import saved_bytes, saved_text

MAX_FILE_BYTES = 512 << 20
_DELIMITERS = ",;\t|，"
_HEADER_WITHIN = 20
"""Rows. A title may stand above the header."""
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\ufeff\x1a\x1e]+|(?:#|//)[^\n]*)*")
_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")


class Row(Struct, frozen=True):
    place: str
    """The file and the line."""
    fields: Mapping[str, Any]
    """By `field_name`. A spreadsheet's cells are texts, without the spaces around them."""

    def get(self, *names: str) -> Any:
        """The first of these fields that is not empty, else None."""
        return next((value for name in names if (value := self.fields.get(name)) not in (None, "", [])), None)

    def text(self, *names: str) -> str:
        return _as_text(self.get(*names))

    def required(self, *names: str) -> str:
        if text := self.text(*names):
            return text
        if present := next((name for name in names if name in self.fields), None):
            raise self.error(f"`{present}` is empty")
        raise self.error(f"there is no `{names[0]}`; its fields are {head(listed(list(self.fields)), 200)}")

    def texts(self, *names: str) -> tuple[str, ...]:
        """A list; or, in a cell, a JSON array or texts with `|` between them."""
        value = self.get(*names)
        if isinstance(value, str):
            value = array if isinstance(array := parsed(value), list) else value.split("|")
        return tuple(text for each in (value if isinstance(value, list) else [value]) if (text := _as_text(each)))

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.place}: {cause}")


def field_name(written: str) -> str:
    """`Expected answer `, `expected-answer` and `EXPECTED_ANSWER` are one name."""
    return _SEPARATORS.sub("_", unicodedata.normalize("NFKC", written).casefold()).strip("_#")


def row_of(fields: Any, place: str) -> Row:
    if not isinstance(fields, Mapping):
        raise ValueError(f"{place}: expected an object of named fields, not {head(dumps(fields))}")
    return Row(place, {field_name(str(name)): value for name, value in fields.items()})


def read_rows(path: str | os.PathLike[str], known: Collection[str] = ()) -> list[Row]:
    """At least one row. The `known` names tell a header from a title above it. Raises `ValueError`."""
    name = os.fspath(path)
    text = saved_text(_bytes_of(name)).replace("\r", "\n")
    is_json = text[_BETWEEN_OBJECTS.match(text).end() :][:1] in ("{", "[")  # type: ignore[union-attr]
    rows = list(_objects(name, text, known) if is_json else _records(name, text, known))
    if not rows:
        raise ValueError(f"{name}: it has no rows" if text.strip() else f"{name}: it is empty")
    return rows


def _as_text(value: Any) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else dumps(value)


def _bytes_of(name: str) -> bytes:
    try:
        data = saved_bytes(Path(name).expanduser(), MAX_FILE_BYTES)
    except OSError as error:
        raise ValueError(f"{name}: {(error.strerror or 'it cannot be read').lower()}") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}; split it") from None
    if data.startswith(_WORKBOOKS):
        raise ValueError(f"{name}: it is a workbook or an archive; save it as CSV")
    return data


def _objects(name: str, text: str, known: Collection[str]) -> Iterator[Row]:
    decoder, at, line, counted_to = json.JSONDecoder(strict=False), 0, 1, 0
    in_array = False
    while (at := _BETWEEN_OBJECTS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if text[at] == ("]" if in_array else "["):
            in_array, at = not in_array, at + 1
            continue
        line, counted_to = line + text.count("\n", counted_to, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise ValueError(f"{name}, line {line}: not valid JSON ({error.msg.lower()}: {where})") from None
        except (RecursionError, ValueError):
            raise ValueError(f"{name}, line {line}: JSON is nested too deeply, or a number is too long") from None
        yield from _unwrapped(row_of(value, f"{name}, line {line}"), name, known)
    if in_array:
        raise ValueError(f"{name}, line {line}: the array is not closed, so the file may have been cut short")


def _unwrapped(row: Row, name: str, known: Collection[str]) -> list[Row]:
    """An export may hold its rows in one field, as in `{"cases": [...]}`."""
    lists = [each for each in row.fields.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(lists) != 1 or row.fields.keys() & known or not row_of(lists[0][0], name).fields.keys() & known:
        return [row]
    return [row_of(each, f"{name}, item {number}") for number, each in enumerate(lists[0], 1)]


def _records(name: str, text: str, known: Collection[str]) -> list[Row]:
    text = text.rstrip("\x1a\0")
    limit = csv.field_size_limit(MAX_FILE_BYTES)
    try:
        *_, delimiter, skipped = max(_header_with(each, text, known) for each in _DELIMITERS)
        lines = islice(_cells(name, text, delimiter), skipped, None)
        header = [field_name(cell) for cell in next(lines, (0, []))[1]]
        if twice := next((each for each in known if header.count(each) > 1), None):
            raise ValueError(f"{name}: two columns are named `{twice}`")
        rows = [_named(f"{name}, line {line}", header, cells) for line, cells in lines]
    finally:
        csv.field_size_limit(limit)
    # Files that were joined repeat their header.
    return [row for row in rows if any(len(cell) > 200 or field_name(cell) != key for key, cell in row.fields.items())]


def _header_with(delimiter: str, text: str, known: Collection[str]) -> tuple[int, int, int, str, int]:
    """How well the likeliest header reads with this delimiter; the delimiter; and the rows above that header."""
    best = (0, 0, 0, delimiter, 0)
    with suppress(ValueError):
        for above, (_, cells) in enumerate(islice(_cells("", text, delimiter), _HEADER_WITHIN)):
            names = {field_name(cell[:200]) for cell in cells} - {""}
            recognised = len(names.intersection(known))
            best = max(best, (recognised, int(len(names) > 1), -above * 1000 + len(names), delimiter, above))
    return best


def _cells(name: str, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, and the line where it starts."""
    lines = io.StringIO(text)
    reader, line, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1, 0
    try:
        for cells in reader:
            if reader.line_num > line or lines.tell() == len(text):
                _check_quotes(text[start : lines.tell()], delimiter)
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line, start = reader.line_num + 1, lines.tell()
    except csv.Error as error:
        cause = "it is not a text file" if "NUL" in str(error) else "a quote is opened and not closed"
        raise ValueError(f"{name}, line {line}: {cause}") from None


def _check_quotes(row: str, delimiter: str) -> None:
    """A lenient reader takes a stray quote for the start of a cell, which then swallows the rows after it."""
    unpadded = '"'.join(piece.lstrip(" \t".replace(delimiter, "")) for piece in row.split('"'))
    list(csv.reader(io.StringIO(unpadded), delimiter=delimiter, skipinitialspace=True, strict=True))


def _named(place: str, header: list[str], cells: list[str]) -> Row:
    if any(cells[len(header) :]):
        raise ValueError(
            f"{place}: it has {counted(len(cells), 'cell')} and the header has {len(header)}; "
            "put quotes around a cell that holds the separator"
        )
    padded = cells + [""] * (len(header) - len(cells))
    return Row(place, {name: cell for name, cell in zip(header, padded, strict=False) if name})
