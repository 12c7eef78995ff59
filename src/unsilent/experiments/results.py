"""What every experiment's result can do: show itself, and be saved."""

import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from unsilent.diagnosis.masking import masked
from unsilent.model import RedactSpec
from unsilent.model.sheets import Sheet, Table
from unsilent.report.jsonreport import json_document
from unsilent.report.layout import COLUMNS
from unsilent.report.sheets.pictures import png_of, require_png, svg_of
from unsilent.report.sheets.text import render_sheet
from unsilent.report.text import Paint, plain
from unsilent.store import Store
from unsilent.text.spreadsheets import as_csv

SUFFIXES = (".svg", ".png", ".csv", ".json", ".html")


class Result(Struct, frozen=True, kw_only=True):
    def sheet(self) -> Sheet:
        raise NotImplementedError

    def table(self) -> Table:
        """The rows of the CSV."""
        raise NotImplementedError

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        """For a terminal that is `columns` wide."""
        return render_sheet(self.sheet(), columns=columns, paint=paint)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from unsilent.report.sheets.notebook import render_cell

        return render_cell(self.sheet())

    def to_json(self) -> str:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return json_document(fields)

    def to_csv(self) -> str:
        table = self.table()
        return as_csv(filter(None, (table.header, *table.rows)))

    def to_html(self, redact: RedactSpec = RedactSpec()) -> str:  # noqa: B008 - it is frozen
        """One file that works offline, with personal data masked."""
        from unsilent.page.offline import sheet_page

        return sheet_page(masked(self.sheet(), redact, personal=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The suffix chooses the form: the figures as .svg or .png, the rows as .csv, or all as .json or .html."""
        Path(path).write_bytes(as_file(self, suffix_of(Path(path))))


def suffix_of(path: Path) -> str:
    """Raises `ValueError` if no result can be saved so."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"cannot tell how to save {path.name!r}: end the name in one of {', '.join(SUFFIXES)}")
    if suffix == ".png":
        require_png()
    return suffix


def as_file(result: Result, suffix: str, redact: RedactSpec = RedactSpec()) -> bytes:  # noqa: B008 - it is frozen
    if suffix == ".png":
        return png_of(result.sheet())
    if suffix == ".svg":
        return svg_of(result.sheet()).encode()
    text = result.to_html(redact) if suffix == ".html" else result.to_csv() if suffix == ".csv" else result.to_json()
    return text.encode()


def keep(result: Result, store: Store, *, subject: str = "") -> None:
    """For the web page. `subject` names what was tried, where the result does not know it."""
    sheet = result.sheet()
    store.add_sheet(msgspec.structs.replace(sheet, subject=subject or sheet.subject), result.to_json().encode())
