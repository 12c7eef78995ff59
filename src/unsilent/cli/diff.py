"""`unsilent diff`."""

import sys
from pathlib import Path

import click
from msgspec import to_builtins

from unsilent.cli.opening import IN_A_FILE, open_runs
from unsilent.cli.output import columns_for_tables, emit, emit_json, format_option, painter
from unsilent.cli.places import reading_options
from unsilent.cli.selecting import choice_of
from unsilent.report.diff import DiffText, compare
from unsilent.text.terminal import printable


@click.command(epilog=IN_A_FILE)
@click.argument("a", metavar="RUN|FILE")
@click.argument("b", metavar="RUN|FILE")
@format_option
@reading_options
def diff(a: str, b: str, format_: str, store: Path | None, config: Path | None) -> None:
    """Show where two runs part, and what each did after that.

    \b
      unsilent diff 3fa9c2d1 last
      unsilent diff before.json after.json

    Call ids, times and generated ids are ignored. The exit status is 0 if the runs
    do not differ, 1 if they do, and 2 if one cannot be read.
    """
    choice = choice_of(store, config)
    sides = [open_runs(name, choice) for name in (a, b)]
    found = compare(*(side.one() for side in sides))
    problems = [problem for side in sides for problem in side.problems]
    if format_ == "json":
        emit_json({**to_builtins(found), "damaged": to_builtins(problems)})
    else:
        paint = painter()
        text = DiffText(columns=columns_for_tables(), paint=paint)
        notices = (f"{paint(p.label, 'warning')}: {printable(f'{p.source}: {p.reason}')}" for p in problems)
        emit("\n\n".join([text.render(found, [side.name_of(side.one()) for side in sides]), *notices]))
    sys.exit(int(found.first_difference is not None))
