"""`unsilent import`."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import click
from msgspec import Struct, to_builtins

from unsilent.audit import catch_up_briefly
from unsilent.cli.crashes import CRASH, report_crash
from unsilent.cli.listing import run_fields, run_table
from unsilent.cli.output import emit, emit_json, format_option, progress, tell
from unsilent.cli.places import require_store, settings_from, store_options
from unsilent.cli.refusals import Refusal
from unsilent.formats import Input, UnknownFormat, find_inputs
from unsilent.model import UnreadableInput
from unsilent.report import InputProblem
from unsilent.store import RunEntry, Store, StoreError, open_store
from unsilent.store.importing import add_file, prepare
from unsilent.text.phrasing import counted

_RUNS_SHOWN = 10


class _Tally(Struct):
    runs: dict[str, RunEntry] = {}
    added: int = 0
    already_stored: int = 0
    left_out: dict[str, int] = {}
    unreadable: list[InputProblem] = []
    damaged: list[InputProblem] = []
    passed_over: list[str] = []


@click.command("import")
@click.argument("traces", nargs=-1, required=True, metavar="TRACE...")
@store_options
@format_option
def import_(traces: tuple[str, ...], store: Path | None, config: Path | None, format_: str) -> None:
    """Add traces to the store, with their credentials masked.

    \b
      unsilent import trace.json
      unsilent import 'logs/**/*.jsonl' --project shop

    A TRACE is any file that check reads, a folder, a glob, or - for standard input. What is stored already is not
    added again.
    """
    require_store(store)
    settings, tally, crashed = settings_from(config), _Tally(), False
    with ExitStack() as cleanup:
        # A mistyped name should leave no empty store behind.
        writable = cache(lambda: cleanup.enter_context(open_store(store, settings)))
        with progress(list(find_inputs(traces)), "importing") as pending:
            for found in pending:
                try:
                    _add(tally, found, writable)
                except StoreError as error:
                    kept = f"; {counted(len(tally.runs), 'run')} came in before that" if tally.runs else ""
                    raise Refusal(f"{found.source} was not imported: {error}{kept}") from None
                except Exception as error:  # one input's crash must not cost the others
                    crashed = True
                    report_crash(error)
                    tally.unreadable.append(InputProblem(found.source, f"unsilent crashed on it: {error!r}"))
        runs = list(tally.runs.values())
        if format_ == "json":
            emit_json(to_builtins(tally) | {"runs": [run_fields(run) for run in runs]})
        else:
            if active := [run for run in reversed(runs) if run.active][:_RUNS_SHOWN]:
                emit(run_table(writable(), active))
            _summarise(tally, runs, len(active))
        if tally.added:
            catch_up_briefly(writable(), settings)
    sys.exit(CRASH if crashed else 2 * bool(tally.unreadable or not (tally.added or tally.already_stored)))


def _add(tally: _Tally, found: Input, writable: Callable[[], Store]) -> None:
    try:
        file = prepare(found)
    except UnreadableInput as error:
        if isinstance(error, UnknownFormat) and not found.named:
            tally.passed_over.append(found.source)
        else:
            tally.unreadable.append(InputProblem(found.source, str(error)))
        return
    added, runs = add_file(writable(), file)
    tally.runs |= {run.id: run for run in runs}
    tally.added += added
    tally.already_stored += len(file.log.events) - added
    tally.damaged += [InputProblem(found.source, problem) for problem in file.log.problems]
    tally.left_out = dict(Counter(tally.left_out) + file.log.left_out)


def _summarise(tally: _Tally, runs: Sequence[RunEntry], shown: int) -> None:
    for label, problems in (("damaged", tally.damaged), ("unreadable", tally.unreadable)):
        for problem in problems:
            tell(f"{label}: {problem.source}: {problem.reason}")
    came_in = f"imported {counted(len(runs), 'run')} ({counted(sum(run.steps for run in runs), 'step')})"
    known = f"; {counted(tally.already_stored, 'event')} had been stored already" * bool(tally.already_stored)
    emit(came_in + known + "; `unsilent ls --all` lists them" * (len(runs) > shown))
    for description, count in tally.left_out.items():
        emit(f"left out {count:,} {description}")
    if tally.passed_over:
        emit(f"passed over {counted(len(tally.passed_over), 'file')} with no trace in a known format")
    if tally.unreadable:
        emit(f"{counted(len(tally.unreadable), 'input')} could not be read")
