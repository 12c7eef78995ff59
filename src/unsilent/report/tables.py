"""Tables for a terminal."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import zip_longest

from unsilent.report.layout import COLUMNS, folded
from unsilent.text.terminal import clipped, padded, printable, width

_GAP = "  "
_NARROWEST_CELL, _NARROWEST_CLIPPED = 12, 16
_LINES_OF_A_CELL = 6
_Rows = Sequence[Sequence[str]]


def aligned(rows: _Rows, right: Container[int] = ()) -> list[str]:
    """A line for each row, however long. `right` numbers the columns of figures."""
    cells = [[printable(cell) for cell in row] for row in rows]
    sizes = _sizes(cells)
    return [_line(row, sizes, right) for row in cells]


def fitted(
    heading: Sequence[str],
    rows: _Rows,
    columns: int,
    *,
    right: Container[int] = (),
    clip: bool = False,
    spare: Sequence[str] = (),
    paint_heading: Callable[[str], str] = str,
) -> list[str]:
    """Within `columns`. The widest columns give way, and their text goes on in the next line.

    With `clip` a row keeps to one line: its last cell is cut short, and the `spare` columns go, the first one first.
    If that is not enough, each row becomes a paragraph that names its cells.
    """
    cells = [[printable(cell) for cell in row] for row in (heading, *rows) if row]
    sizes, dropped = dict(enumerate(_sizes(cells))), []
    if clip:
        last, longest = sizes.popitem()
        least = min(longest, _NARROWEST_CLIPPED)
        for name in spare:
            if name in heading and _total(sizes) + len(_GAP) + least > columns:
                del sizes[heading.index(name)]
                dropped.append(name)
        sizes[last] = max(least, columns - _total(sizes) - len(_GAP))
    else:
        texts = [at for at in sizes if at not in right]
        while (
            texts and _total(sizes) > columns and sizes[widest := max(texts, key=sizes.__getitem__)] > _NARROWEST_CELL
        ):
            sizes[widest] -= 1
    if columns < min(COLUMNS, _total(sizes)):  # in a pipe a row stays a line, for grep
        paragraphs = (
            "\n".join(_paragraph(cells[0] if heading else (), row, columns)) for row in cells[bool(heading) :]
        )
        return "\n\n".join(paragraphs).split("\n")
    lines: list[str] = []
    kept_right = [place for place, at in enumerate(sizes) if at in right]
    for row in cells:
        parts = [_cell(row[at] if at < len(row) else "", size, clip) for at, size in sizes.items()]
        own = [_line(texts, list(sizes.values()), kept_right) for texts in zip_longest(*parts, fillvalue="")]
        lines += map(paint_heading, own) if heading and not lines else own
    return lines + folded(f"too narrow for: {', '.join(dropped)}" * bool(dropped), columns, _LINES_OF_A_CELL)


def _sizes(rows: _Rows) -> list[int]:
    return [max(map(width, column)) for column in zip_longest(*rows, fillvalue="")]


def _total(sizes: dict[int, int]) -> int:
    return sum(sizes.values()) + len(_GAP) * (len(sizes) - 1)


def _cell(text: str, size: int, clip: bool) -> list[str]:
    return [clipped(text, size)] if clip or width(text) <= size else folded(text, size, _LINES_OF_A_CELL)


def _line(row: Sequence[str], sizes: Sequence[int], right: Container[int]) -> str:
    placed = (
        " " * (sizes[at] - width(cell)) + cell if at in right else padded(cell, sizes[at])
        for at, cell in enumerate(row)
    )
    return _GAP.join(placed).rstrip()


def _paragraph(heading: Sequence[str], row: Sequence[str], columns: int) -> Iterator[str]:
    line = ""
    for name, cell in zip_longest(heading, row, fillvalue=""):
        for part in folded(f"{name}: {cell}" if name and cell else cell, columns - len(_GAP), _LINES_OF_A_CELL):
            if line and width(line) + len(_GAP) + width(part) > columns:
                yield line
                line = _GAP + part
            else:
                line += _GAP * bool(line) + part
    yield line
