"""Tables in text: CSV and its kin, Markdown and drawn tables, columns lined up with spaces."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise

from unsilent.ledger.split.collection import Collection, Record, collect
from unsilent.text.patterns import compiled
from unsilent.text.table_rows import is_units, names_a_total

_RULE = compiled(r"[\s|+:=~\u2500-\u257f-]*")
_BARS = "|│┃║┆"
_BAR = compiled(rf"[{_BARS}](?<!\\.)")
_WIDE_GAP = compiled(r"\s\s+")
_NUMERIC = compiled(r"[-+$¥€£]?[.,:/ %-]*\d[\d.,:/ %-]*")
_DIGITS = compiled(r"\d+")
_MAX_COLUMNS = 500
_MAX_TITLE_ROWS = 5
_MAX_HEADER_CHARS = 40
_SAMPLE = 30

Row = tuple[list[str], str]
"""The cells, and the text that they came from."""
_NO_ROW: Row = ([], "")


def find_tables(text: str) -> list[Collection]:
    if "\n" not in text:
        return []
    lines = text.split("\n")
    if "╞" in text:
        lines = _without_types_and_gaps(lines)
    candidates = [_drawn(lines)] if any(bar in text for bar in _BARS) else []
    candidates += [_delimited(text, delimiter) for delimiter in "\t,;" if text.count(delimiter) > 1]
    tables = max(map(list, candidates), key=_cell_count, default=[])
    if 2 * sum(len(table.records) for table in tables) < len(lines):
        return max(tables, list(_aligned(lines)), key=_cell_count)
    return tables


def _without_types_and_gaps(lines: Sequence[str]) -> list[str]:
    """Polars prints a row of types under the header's dashes, and a row of ellipses for the rows that it leaves out."""
    pairs = pairwise(["", *lines])
    return [line for above, line in pairs if not above.startswith("│ --- ") and set(line.rstrip()) != set("│┆… ")]


def _cell_count(tables: Iterable[Collection]) -> tuple[int, int]:
    shapes = [(len(table.records), len(table.records[0].values)) for table in tables]
    return sum(rows for rows, _ in shapes), sum(rows * columns for rows, columns in shapes)


def is_header(first: Sequence[str], body: Sequence[Sequence[str]], needs_contrast: bool = False) -> bool:
    """Whether `first` names the columns of `body` rather than being one more row."""
    names = [cell for cell in first if cell]
    if len(set(names)) < len(names) or any(len(cell) > _MAX_HEADER_CHARS or ": " in cell for cell in first):
        return False
    has_contrast = False
    for cell, column in zip(first, zip(*body[:_SAMPLE], strict=False), strict=False):
        pattern = _pattern(cell)
        if not cell and not any(column):
            continue  # a separator at the end of every line
        if _NUMERIC.fullmatch(cell) or cell in column or ("9" in pattern and pattern in map(_pattern, column)):
            return False
        has_contrast = has_contrast or (pattern == cell and _DIGITS.search("".join(column)) is not None)
    return has_contrast or not needs_contrast


def _pattern(cell: str) -> str:
    return _DIGITS.sub("9", cell)


def _drawn(lines: Sequence[str]) -> Iterator[Collection]:
    rows: list[Row] = []
    headers: set[str] = set()
    for line in lines:
        bare = line.strip()
        if len(bare) > 2 and not bare[0].isalnum() and _RULE.fullmatch(bare) and any(mark in bare for mark in "-=─═━"):
            if rows and rows[-1][0] and (len(rows) == 1 or len(rows[-2][0]) != len(rows[-1][0])):
                headers.add(rows[-1][1])
            continue
        cells = _BAR.split(bare)
        if len(cells) > 2 and not cells[0] and not cells[-1]:
            cells = cells[1:-1]
        elif len(cells) == 1 or (not cells[0] and len(cells) > 1):
            cells = []
        rows.append(([cell.strip().replace("\\|", "|") for cell in cells], line))
    return _tables(rows, headers)


def _delimited(text: str, delimiter: str) -> Iterator[Collection]:
    rows: list[Row] = []
    spacing = 0
    with suppress(csv.Error):  # a cell past the module's size limit: the rows before it still count
        for cells in csv.reader(io.StringIO(text.replace("\x00", " "), newline=""), delimiter=delimiter):
            if len(cells) > 1 and any(cells):
                rows.append((list(map(str.strip, cells)), delimiter.join(cells)))
                spacing += 1 if all(cell[:1] == " " for cell in cells[1:]) else -1
            elif not cells or cells[0]:
                rows.append(_NO_ROW)
    # Prose has commas too, but with a space after them, and no header.
    return _tables(rows, set(), needs_header=spacing > 0)


def _aligned(lines: Sequence[str]) -> Iterator[Collection]:
    rows: list[Row] = []
    headers: set[str] = set()
    for line in lines:
        bare = line.strip()
        if not bare or bare[0].isalnum() or not _RULE.fullmatch(bare):
            cells = _WIDE_GAP.split(bare) if "  " in bare or not bare.isprintable() else []
            rows.append((cells if len(cells) > 1 else [], line))
        elif rows and len(line.split()) == len(rows[-1][0]) and (len(rows) == 1 or not rows[-2][0]):
            headers.add(rows[-1][1])
    is_square = len({len(line) for _, line in rows[:_SAMPLE] if line.strip()}) == 1
    if (
        is_square
        and not any(": " in line for _, line in rows[:3])
        and len({len(cells) for cells, _ in rows[1:_SAMPLE] if cells}) != 1
    ):
        rows = [(line.split(), line) for _, line in rows]
    if not any(cells for cells, _ in rows):
        return iter(())
    for position, ((above, line), (below, _)) in enumerate(pairwise(rows)):
        # pandas prints an index, and no name above it.
        if below and line[:1] == " " and (position == 0 or not rows[position - 1][0]):
            names = above if len(above) == len(below) - 1 else line.split()
            if len(names) == len(below) - 1:
                rows[position] = (["", *names], line)
    return _tables([row for row in rows if not (row[0] and set("".join(row[0])) == {"."})], headers, needs_header=True)


def _without_captions(block: list[Row]) -> list[Row]:
    """A spreadsheet's title above the header, and its total below the rows."""
    start = 0
    while start < min(_MAX_TITLE_ROWS, len(block) - 2) and 2 * sum(map(bool, block[start][0])) < len(block[start][0]):
        start += 1
    if start and not is_header(block[start][0], [cells for cells, _ in block[start + 1 : start + _SAMPLE]], True):
        start = 0
    has_total = len(block) > 3 and names_a_total(block[-1][0])
    return block[start : -1 if has_total else None]


def _tables(rows: Iterable[Row], headers: set[str], needs_header: bool = False) -> Iterator[Collection]:
    """Each block of rows of one width is a table. One with no header goes on from the last of that width."""
    tables: dict[tuple[str, ...], list[Record]] = {}
    latest: dict[int, tuple[str, ...]] = {}
    for columns, group in groupby(rows, key=lambda row: len(row[0])):
        if not 0 < columns <= _MAX_COLUMNS:
            continue
        block = list(group)
        if len(block) == 1 and columns not in latest and block[0][1] not in headers:
            continue
        block = _without_captions(block)
        first, body = block[0][0], [cells for cells, _ in block[1 : _SAMPLE + 1]]
        needs_contrast = needs_header or columns in latest
        if block[0][1] in headers or (body and is_header(first, body, needs_contrast)):
            latest[columns] = tuple(first)
            if body and is_units(body[0], body[1:]):
                del block[1]
        elif columns not in latest and (needs_header or len(block) < 3):
            continue
        names = latest.setdefault(columns, tuple(map(str, range(columns))))
        skip = 1 if not names[0] and columns > 1 else 0  # an index is position, not data
        kept = names[skip:]
        tables.setdefault(kept, []).extend(
            Record(kept, tuple(cells[skip:]), line) for cells, line in block if tuple(cells) != names
        )
    return (collect(records, "table") for records in tables.values() if records)
