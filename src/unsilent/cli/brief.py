"""`unsilent brief`."""

import click
from msgspec import to_builtins

from unsilent.cli.opening import IN_A_FILE, open_runs
from unsilent.cli.output import emit, emit_json
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.diagnosis.memory import FILE, load_memory, recalled
from unsilent.report import InputProblem
from unsilent.report.brief import brief_of
from unsilent.report.brief_markdown import render_brief


@click.command(epilog=f"{SELECTING}\n{IN_A_FILE}")
@click.argument("name", required=False, metavar="[RUN | FILE | FILE#RUN]")
@click.option("--mask/--no-mask", default=True, show_default=True, help="Hide personal data. Credentials always are.")
@click.option(
    "--format", "format_", type=click.Choice(["markdown", "text", "json"]), default="markdown", show_default=True
)
@selection_options
def brief(name: str | None, mask: bool, format_: str, choice: Choice) -> None:
    """Sum a run up for a colleague: a short timeline, the key call, and where the story departs from it.

    \b
      unsilent brief last
      unsilent brief trace.json > brief.md

    People's names and addresses are not masked, so read it before you paste it. Without RUN, it is the last run.
    """
    found = open_runs(name, choice)
    review, memory = found.one(), load_memory()
    review.diagnosis = recalled(review.diagnosis, memory)
    summary = brief_of(review.for_sharing() if mask else review)
    damaged = found.problems + [InputProblem(FILE, f"{FILE}: {memory.problem}")] * bool(memory.problem)
    if format_ == "json":
        emit_json({**to_builtins(summary), "damaged": to_builtins(damaged)})
    else:
        problems = [f"{problem.label.capitalize()}: {problem.reason}" for problem in damaged]
        emit(render_brief(summary, problems), as_utf8=True)
