"""`unsilent recheck`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import click
import msgspec

from unsilent.cli.crashes import CRASH
from unsilent.cli.naming import chosen, none_found, short_id
from unsilent.cli.output import emit, emit_json, format_option, progress
from unsilent.cli.refusals import Refusal
from unsilent.cli.selecting import SELECTING, Choice, changing_options
from unsilent.cli.stores import opened
from unsilent.store import Store
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable

if TYPE_CHECKING:
    from unsilent.monitor.rechecking import Difference, Rechecked

_RUNS_SHOWN = 3


@click.command(epilog=SELECTING)
@click.argument("names", nargs=-1, metavar="[RUN]...")
@changing_options
@click.option("--force", is_flag=True, help="Also the runs that were checked with these rules and settings.")
@click.option("--cluster", metavar="ADDRESS", help="Check on this Dask scheduler's workers, as tcp://host:8786.")
@format_option
def recheck(names: tuple[str, ...], choice: Choice, force: bool, cluster: str | None, format_: str) -> None:
    """Apply today's rules to stored runs, and say what changed.

    \b
      unsilent recheck
      unsilent recheck --since 1w --force

    It takes the runs that were checked with other rules or settings, or not yet, and replaces the results that the
    page lists. It sends no alert. If it is stopped, it goes on from there the next time.

    \b
    Exit status:
      0  done, whatever was found
      2  bad usage, or no runs
      3  a rule crashed
    """
    from unsilent.checking.cluster import ClusterError
    from unsilent.monitor import rechecking

    with opened(choice) as store:
        if not (runs := [run for run in chosen(store, names, choice.conditions) if run.active]):
            raise Refusal(none_found(store, choice))
        due = runs if force else rechecking.outdated(store, runs, choice.settings)
        ending = rechecking.recheck(store, due, choice.settings, cluster if due else None)
        try:
            with closing(ending), progress(due, "checking", is_slow=cluster is not None) as ticks:
                by_run = {one.run: one for one in (next(ending) for _ in ticks)}
        except ClusterError as error:
            raise Refusal(error) from None
        done = [by_run[run.id] for run in due]
        if format_ == "json":
            emit_json(_fields(done, len(runs) - len(due)))
        else:
            emit("\n".join(map(printable, [*_changes(store, done), _summary(done, len(runs) - len(due))])))
    sys.exit(CRASH if any(one.crashes for one in done) else 0)


def _fields(done: Sequence["Rechecked"], current: int) -> dict[str, object]:
    stored = [one for one in done if one.is_stored]
    runs = [
        {"id": one.run, "was_checked": one.was_checked, "changes": one.differences, "crashes": one.crashes}
        for one in stored
        if one.differences or one.crashes
    ]
    counts = {"checked": len(stored), "up_to_date": current, "changed_meanwhile": len(done) - len(stored)}
    return {**counts, "runs": msgspec.to_builtins(runs)}


def _changes(store: Store, done: Sequence["Rechecked"]) -> Iterator[str]:
    """A line for each rule and kind of change, since a new rule may change thousands of runs."""
    runs: dict[str, dict[str, None]] = {}
    for one in done:
        for what in (*map(_described, one.differences), *one.crashes):
            runs.setdefault(what, {})[one.run] = None
    for what, ids in sorted(runs.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        shown = [short_id(store, run) for run in list(ids)[:_RUNS_SHOWN]] + ["..."] * (len(ids) > _RUNS_SHOWN)
        yield f"{what}, in {counted(len(ids), 'run')}: {', '.join(shown)}"


def _described(change: "Difference") -> str:
    rule = change.rule or "failure"
    if change.before and change.after:
        return f"regraded: {change.after}[{rule}] (was {change.before})"
    return f"new: {change.after}[{rule}]" if change.after else f"gone: {change.before}[{rule}]"


def _summary(done: Sequence["Rechecked"], current: int) -> str:
    if not done:
        return f"nothing to do: {counted(current, 'run')} up to date; --force checks them again"
    states = Counter(map(_state, done)) + Counter({"up to date already": current})
    facts = ", ".join(f"{count:,} {state}" for state, count in sorted(states.items()))
    return f"{counted(len(done) + current, 'run')}: {facts}"


def _state(one: "Rechecked") -> str:
    if not one.is_stored:
        return "still arriving"
    return "checked for the first time" if not one.was_checked else "changed" if one.differences else "unchanged"
