"""`unsilent prune`."""

import sys
from collections.abc import Callable
from pathlib import Path

import click
from msgspec.structs import asdict

from unsilent import audit
from unsilent.audit.retaining import retention_in
from unsilent.cli.output import emit, emit_json, format_option, tell
from unsilent.cli.places import store_options
from unsilent.cli.refusals import Refusal
from unsilent.cli.selecting import choice_of
from unsilent.cli.stores import opened
from unsilent.text.phrasing import counted
from unsilent.text.sizes import in_units, read_age, read_size
from unsilent.text.terminal import printable


def _read_with(read: Callable[[str], float]) -> Callable[[click.Context, click.Parameter, str | None], float | None]:
    def convert(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
        try:
            return None if text is None else read(text)
        except ValueError as error:
            raise click.BadParameter(printable(str(error))) from None

    return convert


@click.command()
@click.option("--max-age", metavar="AGE", callback=_read_with(read_age), help="As 12h, 30d or 8w, since it arrived.")
@click.option("--max-size", metavar="SIZE", callback=_read_with(read_size), help="As 500MB or 20GiB.")
@store_options
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@format_option
def prune(
    max_age: float | None, max_size: int | None, store: Path | None, config: Path | None, yes: bool, format_: str
) -> None:
    """Remove the oldest runs, and give their space back. The audit log stays.

    With neither limit given, those of `[retention]` in the configuration apply.

    \b
      unsilent prune --max-age 30d --max-size 20GB --yes
    """
    choice = choice_of(store, config)
    if not (max_age or max_size):
        max_age, max_size = retention_in(choice.settings)
    if not (max_age or max_size):
        raise click.UsageError("give --max-age or --max-size, or set them under [retention] in unsilent.toml")
    with opened(choice) as pruned_store:
        if not yes:
            if not sys.stdin.isatty():
                raise Refusal("nothing was removed; with no terminal to ask on, add --yes")
            question = f"remove the oldest runs of {pruned_store.location} ({in_units(pruned_store.size())}) for good?"
            click.confirm(printable(question), abort=True, err=True)
        done = audit.prune(pruned_store, choice.settings, max_age=max_age, max_bytes=max_size)
    if format_ == "json":
        emit_json(asdict(done))
    else:
        sizes = f"{in_units(done.bytes_before)} before, {in_units(done.bytes_after)} now"
        sheets = f" and {counted(done.sheets, 'result')} of experiments" * bool(done.sheets)
        emit(f"removed {counted(done.runs, 'run')}{sheets}; {sizes}")
    if max_size is not None and done.bytes_after > max_size:
        tell(f"it is still over {in_units(max_size)}: empty tables and the results of experiments take space too")
