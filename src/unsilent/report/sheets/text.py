"""A sheet for a terminal."""

from collections.abc import Iterator

from unsilent.model.sheets import Part, Prose, Sheet, Table
from unsilent.report.layout import COLUMNS, folded
from unsilent.report.sheets.text_figures import figure_lines
from unsilent.report.sheets.wording import cell_text, figure_columns
from unsilent.report.tables import fitted
from unsilent.report.text import Paint, plain
from unsilent.text.terminal import padded, printable, width

_INDENT = "  "
_NARROWEST_PROSE = 12
_LINES_OF_PROSE = 200
_ROLES = {"good": "strong", "bad": "error", "neutral": "strong"}


def render_sheet(sheet: Sheet, *, columns: int = COLUMNS, paint: Paint = plain) -> str:
    lines = [paint(line, _ROLES[sheet.tone]) for line in _hanging(f"{sheet.kind}: ", sheet.verdict, columns)]
    lines += [paint(f"{_INDENT}--> {printable(sheet.subject)}", "faint")] * bool(sheet.subject)
    was_remark = False
    for part in sheet.parts:
        is_remark = isinstance(part, Prose) and part.role in ("note", "help")
        lines += [""] * (not (is_remark and was_remark))
        lines += [f"{_INDENT}{line}".rstrip() for line in _lines(part, columns - len(_INDENT), paint)]
        was_remark = is_remark
    return "\n".join(lines)


def _lines(part: Part, columns: int, paint: Paint) -> Iterator[str]:
    if isinstance(part, Prose):
        if part.role == "verbatim":
            yield from map(printable, part.text.split("\n"))
        else:
            yield from _hanging("" if part.role == "text" else f"{part.role}: ", part.text, columns)
        return
    yield from (paint(line, "strong") for line in _hanging("", part.title, columns))
    yield from _table(part, columns, paint) if isinstance(part, Table) else figure_lines(part, columns, paint)


def _hanging(label: str, text: str, columns: int) -> list[str]:
    lines = folded(text, max(_NARROWEST_PROSE, columns - width(label)), _LINES_OF_PROSE)
    return [padded("" if number else label, width(label)) + line for number, line in enumerate(lines)]


def _table(table: Table, columns: int, paint: Paint) -> list[str]:
    heading, *rows = ([*map(cell_text, row)] for row in (table.header, *table.rows))
    return fitted(heading, rows, columns, right=figure_columns(table), paint_heading=lambda line: paint(line, "faint"))
