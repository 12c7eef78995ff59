"""`unsilent ls`."""

import click
from msgspec.structs import replace

from unsilent.cli.listing import run_fields, run_table
from unsilent.cli.naming import chosen, none_found
from unsilent.cli.output import emit, emit_json, format_option, tell
from unsilent.cli.refusals import NoSuchRun
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.cli.stores import reading
from unsilent.text.phrasing import counted


@click.command(epilog=SELECTING)
@click.argument("names", nargs=-1, metavar="[RUN]...")
@selection_options
@click.option("--all", "everything", is_flag=True, help="Also trials, and runs with no call or retrieval.")
@click.option(
    "-n", "--limit", type=click.IntRange(0), default=20, metavar="N", show_default=True, help="0 for no limit."
)
@format_option
def ls(names: tuple[str, ...], choice: Choice, everything: bool, limit: int, format_: str) -> None:
    """List the stored runs, the newest first.

    \b
      unsilent ls --user alice --since "last night"
      unsilent ls --text 退款
    """
    try:
        with reading(choice) as store:
            # A search opens every run, so it stops as soon as there is one more than fits.
            is_search = bool(choice.conditions.text and limit and not names)
            wanted = replace(choice.conditions, limit=limit + 1 if is_search else None)
            found = chosen(store, names, replace(wanted, inactive_too=everything or not is_search))
            runs = [run for run in found if run.active or everything or any(map(run.id.startswith, names))]
            shown = runs[: limit or None]
            more, hidden = len(runs) - len(shown), len(found) - len(runs)
            trials = sum(run.is_trial for run in found) - sum(run.is_trial for run in runs)
            if format_ == "json":
                fields = {"runs": [run_fields(run) for run in shown], "more": None if more and is_search else more}
                emit_json(fields | {"hidden": hidden})
                return
            if shown:
                emit(run_table(store, shown))
            elif not hidden:
                tell(none_found(store, choice))
    except NoSuchRun as error:
        if names:
            raise
        tell(error.message)
        if format_ == "json":
            emit_json({"runs": [], "more": 0, "hidden": 0})
        return
    if more:
        emit(f"{'there are more' if is_search else f'{more:,} more'}; -n 0 lists them")
    if trials:
        emit(f"{counted(trials, 'trial')} of experiments; --all lists them")
    if hidden > trials:
        emit(f"{counted(hidden - trials, 'run')} with no model call, tool call or retrieval; --all lists them")
