"""How every experiment's command prints and saves its result."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from unsilent.cli.output import columns_for_tables, emit, painter
from unsilent.cli.refusals import Refusal
from unsilent.config import load_settings
from unsilent.experiments.results import SUFFIXES, Result, as_file, suffix_of
from unsilent.report.layout import COLUMNS
from unsilent.text.terminal import printable

_Command = Callable[..., None]
_FORMATS = click.Choice(["text", "json", "csv", "html"])


def result_options(command: _Command) -> _Command:
    """The command gets `show`, to call with its result."""

    @click.option("--format", "format_", type=_FORMATS, default="text", show_default=True)
    @click.option(
        "--save",
        "paths",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        multiple=True,
        callback=_checked,
        help=f"Also write the result to a file: {' '.join(SUFFIXES)}.",
    )
    @wraps(command)
    def with_show(format_: str, paths: tuple[Path, ...], **given: Any) -> None:
        command(show=lambda result, only_files=False: _show(result, None if only_files else format_, paths), **given)

    return with_show


def _checked(context: click.Context, option: click.Parameter, paths: tuple[Path, ...]) -> tuple[Path, ...]:
    """Before anything is spent."""
    for path in paths:
        try:
            suffix_of(path)
        except ValueError as error:
            raise click.BadParameter(printable(str(error))) from None
        if not path.parent.is_dir():
            raise click.BadParameter(printable(f"there is no folder {path.parent}"))
    return paths


def _show(result: Result, format_: str | None, paths: tuple[Path, ...]) -> None:
    def written(suffix: str) -> bytes:
        if suffix != ".html":
            return as_file(result, suffix)
        return as_file(result, suffix, load_settings(click.get_current_context().params.get("config")).redact)

    if format_ not in (None, "text"):
        emit(written(f".{format_}").decode(), as_utf8=True)
    elif format_:
        emit(result.to_text(min(COLUMNS, columns_for_tables()), painter()))
    for path in paths:
        try:
            path.write_bytes(written(suffix_of(path)))
        except (OSError, ValueError) as error:
            raise Refusal(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
