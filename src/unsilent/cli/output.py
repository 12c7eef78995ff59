"""Writing to the terminal, whatever its encoding."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, TypeVar

import click

from unsilent.cli.refusals import Refusal
from unsilent.report.causes_text import CausesReport
from unsilent.report.jsonreport import json_document
from unsilent.report.layout import COLUMNS
from unsilent.report.text import Paint, TextReport, plain
from unsilent.text.terminal import printable

_STYLES: dict[str, dict[str, Any]] = {
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "note": {"fg": "cyan"},
    "strong": {"bold": True},
    "faint": {"dim": True},
}
_MIN_COLUMNS = 40
_USUAL_COLUMNS = 80
_MANY_ITEMS = 20
_Item = TypeVar("_Item")

format_option = click.option(
    "--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True
)


def emit(text: str, *, as_utf8: bool = False, err: bool = False) -> None:
    """`as_utf8` is for formats that programs read. People get their console's encoding, with escapes for the rest."""
    text = text if text.endswith("\n") else text + "\n"
    stream = sys.stderr if err else sys.stdout
    as_utf8 = as_utf8 and not stream.isatty()
    encoding = "utf-8" if as_utf8 else stream.encoding or "utf-8"
    data = text.encode(encoding, "backslashreplace")
    try:
        click.echo(data if as_utf8 else data.decode(encoding), nl=False, err=err)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has had enough, or a lost remark, changes nothing about the exit status.
        if not err and not isinstance(error, BrokenPipeError):
            raise Refusal(f"cannot write to standard output: {error.strerror}") from None


def emit_json(fields: dict[str, object]) -> None:
    emit(json_document(fields), as_utf8=True)


def tell(text: str) -> None:
    emit(printable(text), err=True)


def require_redirection() -> None:
    if sys.stdout.isatty():
        raise click.UsageError("--format html writes a whole page; send it to a file, with `> report.html`")


def text_report(verbose: bool = False, *, err: bool = False, by_cause: bool = False) -> TextReport:
    kind = CausesReport if by_cause else TextReport
    return kind(verbose=verbose, columns=min(COLUMNS, columns_for_tables(err=err)), paint=painter(err=err))


def columns_for_tables(*, err: bool = False) -> int:
    stream = sys.stderr if err else sys.stdout
    if not stream.isatty():
        return COLUMNS
    import shutil  # slow to import, and of no use in a pipe

    own = _USUAL_COLUMNS
    with suppress(OSError, ValueError):  # shutil asks only standard output, which may be a pipe
        own = os.get_terminal_size(stream.fileno()).columns or own
    return max(_MIN_COLUMNS, shutil.get_terminal_size((own, 0)).columns)


def painter(*, err: bool = False) -> Paint:
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    return _paint if is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" else plain


def progress(items: Sequence[_Item], label: str, *, is_slow: bool = False) -> AbstractContextManager[Iterable[_Item]]:
    if (len(items) < _MANY_ITEMS and not is_slow) or not sys.stderr.isatty():
        return nullcontext(items)
    return click.progressbar(items, label=label, show_pos=True, file=sys.stderr)


def _paint(text: str, role: str) -> str:
    return click.style(text, **_STYLES[role])
