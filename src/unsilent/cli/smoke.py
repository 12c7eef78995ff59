"""`unsilent smoke`."""

import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, get_args

import click

from unsilent.cli.arguments import function_named
from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.places import store_options
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.experiments import smoking
from unsilent.experiments.engine import Endpoint, Options
from unsilent.experiments.record_files import read_records
from unsilent.experiments.results import Result
from unsilent.experiments.smoking.material import MAX_RECORDS, Language, tagged

_FUNCTION = re.compile(r"[\w.]+:[\w.]+")


@click.command()
@click.argument("pipeline", nargs=-1, metavar="[MODULE:FUNCTION | -- COMMAND...]")
@click.option(
    "-n", "--count", type=click.IntRange(1, MAX_RECORDS), metavar="N", help="How many records: 50, or all of --records."
)
@click.option(
    "--records", "file", type=click.Path(dir_okay=False, path_type=Path), help="Your own, as JSON, JSON Lines or CSV."
)
@click.option("--text-field", metavar="NAME", help="The field of your records to tag. By default, the longest text.")
@click.option(
    "--language",
    type=click.Choice(get_args(Language)),
    default="en",
    show_default=True,
    help="Of the records and the question.",
)
@result_options
@store_options
@endpoint_options
def smoke(
    pipeline: tuple[str, ...],
    count: int | None,
    file: Path | None,
    text_field: str | None,
    language: Language,
    show: Callable[[Result], None],
    endpoint: Endpoint | None,
    options: Options,
    **_: object,
) -> None:
    """Send tagged records through a pipeline, and say which the model got.

    \b
      unsilent smoke app:answer          called as answer(records, question)
      unsilent smoke -- node app.js      reads {"records": ..., "question": ...}, and prints the answer
      unsilent smoke --base-url URL --model NAME

    The exit status is 1 if any record was not listed, and 2 if the test could not be made.
    """
    if bool(pipeline) == bool(endpoint):
        raise click.UsageError("give one of MODULE:FUNCTION, a command after --, and --base-url")
    if text_field and not file:
        raise click.UsageError("--text-field needs --records")
    records = _read(file, count, text_field) if file else count or 50
    with redirect_stdout(sys.stderr):  # what the user's code prints is no part of the report
        is_function = len(pipeline) == 1 and _FUNCTION.fullmatch(pipeline[0])
        target = endpoint or (function_named(pipeline[0]) if is_function else pipeline)
        result = smoking.smoke(target, records, language=language, text_field=text_field, **options)
    show(result)
    sys.exit(0 if result.passed else 1)


def _read(file: Path, count: int | None, text_field: str | None) -> list[Any]:
    try:
        if not 1 <= len(records := read_records(file)[:count]) <= MAX_RECORDS:
            raise ValueError(f"it holds {len(records):,} records, and 1 to {MAX_RECORDS:,} can be sent")
        tagged(records, text_field, "en", "")
    except OSError as error:
        raise Refusal(f"{file}: {error.strerror}") from None
    except ValueError as error:
        raise Refusal(f"{file} cannot be used as records: {error}") from None
    return records
