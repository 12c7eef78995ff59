"""`unsilent rm`."""

import sys

import click
from msgspec.structs import replace

from unsilent.audit import bring_up_to_date, log_of
from unsilent.cli.listing import run_fields, run_table
from unsilent.cli.naming import chosen, none_found
from unsilent.cli.output import emit, emit_json, format_option, tell
from unsilent.cli.refusals import Refusal
from unsilent.cli.selecting import SELECTING, Choice, changing_options
from unsilent.cli.stores import opened
from unsilent.store import RunEntry, Store, StoreError
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable

_RUNS_SHOWN = 20


@click.command(epilog=SELECTING)
@click.argument("names", nargs=-1, metavar="[RUN]...")
@changing_options
@click.option("--all", "everything", is_flag=True, help="Every run in the store.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@format_option
def rm(names: tuple[str, ...], choice: Choice, everything: bool, yes: bool, format_: str) -> None:
    """Remove stored runs for good. Their high-risk calls stay in the audit log.

    \b
      unsilent rm --user alice
      unsilent rm --until 30d --yes
    """
    if not (names or choice.has_conditions or everything):
        raise click.UsageError("name the runs to remove, select them as with --until 30d, or give --all")
    if everything and names:
        raise click.UsageError("give either runs or --all")
    with opened(choice) as store:
        runs = chosen(store, names, replace(choice.conditions, inactive_too=True))
        total = counted(len(runs), "run")
        if runs and (format_ == "text" or not yes):
            emit(run_table(store, runs[:_RUNS_SHOWN], err=not yes), err=not yes)
            if len(runs) > _RUNS_SHOWN:
                emit(f"and {len(runs) - _RUNS_SHOWN:,} more", err=not yes)
        if runs and not yes:
            if not sys.stdin.isatty():
                raise Refusal(f"nothing was removed; to remove {total} with no terminal to ask on, add --yes")
            click.confirm(f"remove {total} for good?", abort=True, err=True)
        kept = _kept_for_audit(store, choice, runs) if runs else 0
        sheets = store.remove([run.id for run in runs]) if runs else 0
        if not runs and choice.has_conditions:
            tell(none_found(store, choice))
    if format_ == "json":
        fields = {"removed": [run_fields(run) for run in runs], "removed_sheets": sheets, "kept_in_audit_log": kept}
        emit_json(fields)
    else:
        emit(f"removed {total}" + f", and the {counted(sheets, 'result')} of experiments on them" * bool(sheets))
        if kept:
            where = printable(log_of(store).place)
            emit(f"{where} keeps {counted(kept, 'high-risk call')} of theirs: user, arguments, approval and result")


def _kept_for_audit(store: Store, choice: Choice, runs: list[RunEntry]) -> int:
    try:
        bring_up_to_date(store, choice.settings)
        calls, _, _ = log_of(store).read()
    except StoreError as error:
        raise Refusal(f"nothing was removed: {error}") from None
    ids = {run.id for run in runs}
    return sum(call.run in ids for call in calls.values())
