"""Writing to the terminal, whatever its encoding."""

import os
import shutil
import sys
from typing import Any

import click

from unsilent.report.text import COLUMNS, TextReport, plain

_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "note": {"fg": "cyan"},
    "strong": {"bold": True},
    "faint": {"dim": True},
}
_MIN_COLUMNS = 40


def emit(text: str, *, as_utf8: bool = False, err: bool = False) -> None:
    """`as_utf8` is for formats that programs read. People get their console's encoding, with escapes for the rest."""
    text = text if text.endswith("\n") else text + "\n"
    stream = sys.stderr if err else sys.stdout
    encoding = "utf-8" if as_utf8 else stream.encoding or "utf-8"
    data = text.encode(encoding, "backslashreplace")
    try:
        click.echo(data if as_utf8 else data.decode(encoding), nl=False, err=err)
    except BrokenPipeError:  # the reader has had enough, which changes nothing about the exit status
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def text_report(verbose: bool = False, *, err: bool = False) -> TextReport:
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    columns = max(_MIN_COLUMNS, min(COLUMNS, shutil.get_terminal_size().columns)) if is_terminal else COLUMNS
    has_colour = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return TextReport(verbose=verbose, columns=columns, paint=_paint if has_colour else plain)


def _paint(text: str, role: str) -> str:
    return click.style(text, **_STYLES[role])
