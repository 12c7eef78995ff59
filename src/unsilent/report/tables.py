"""Tables for a terminal."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import zip_longest

from unsilent.report.layout import COLUMNS, folded
from unsilent.text.terminal import PIECE, clipped, padded, printable, width

_GAP = "  "
_NARROWEST_CELL, _NARROWEST_CLIPPED = 12, 16
_LONGEST_WORD = 30
_LINES_OF_A_CELL, _ROOM_OF_A_CELL = 6, 400
_Rows = Sequence[Sequence[str]]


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
    """Within `columns`. The widest give way, and their text goes on in the next line. `right` numbers those of figures.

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
        floors = {at: _narrowest([row[at] for row in cells if at < len(row)]) for at in sizes if at not in right}
        while _total(sizes) > columns and (yielding := [at for at in floors if sizes[at] > floors[at]]):
            sizes[max(yielding, key=sizes.__getitem__)] -= 1
    if columns < min(COLUMNS, _total(sizes)):  # in a pipe a row stays a line, for grep
        names = cells[0] if heading else ()
        paragraphs = ("\n".join(_paragraph(names, row, columns)) for row in cells[bool(heading) :])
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


def _narrowest(texts: Sequence[str]) -> int:
    """A name that is broken in two can be neither copied nor searched for."""
    words = (width(piece.lstrip()) for text in texts for piece in PIECE.findall(text))
    return max([_NARROWEST_CELL, *(size for size in words if size <= _LONGEST_WORD)])


def _cell(text: str, size: int, clip: bool) -> list[str]:
    return [clipped(text, size)] if clip or width(text) <= size else _folded(text, size)


def _folded(text: str, size: int) -> list[str]:
    """A narrow cell gets more lines, to show about as much."""
    return folded(text, size, max(_LINES_OF_A_CELL, _ROOM_OF_A_CELL // size))


def _line(row: Sequence[str], sizes: Sequence[int], right: Container[int]) -> str:
    placed = (
        " " * (sizes[at] - width(cell)) + cell if at in right else padded(cell, sizes[at])
        for at, cell in enumerate(row)
    )
    return _GAP.join(placed).rstrip()


def _paragraph(heading: Sequence[str], row: Sequence[str], columns: int) -> Iterator[str]:
    line = ""
    for name, cell in zip_longest(heading, row, fillvalue=""):
        for number, part in enumerate(_folded(f"{name}: {cell}" if name and cell else cell, columns - len(_GAP))):
            if number or (line and width(line) + len(_GAP) + width(part) > columns):
                yield line
                line = _GAP + part
            else:
                line += _GAP * bool(line) + part
    yield line
