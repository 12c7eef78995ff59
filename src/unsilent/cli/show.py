"""`unsilent show`."""

import re

import click
from msgspec import to_builtins

from unsilent.cli import pages
from unsilent.cli.opening import IN_A_FILE, Opened, open_runs
from unsilent.cli.output import columns_for_tables, emit, emit_json, painter, require_redirection
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.model import Step
from unsilent.report.review import Review
from unsilent.report.run_fields import run_fields
from unsilent.report.run_text import Filter, RunText, run_list
from unsilent.story import Action
from unsilent.text.terminal import printable

_RUNS_IN_FULL = 5


@click.command(epilog=f"{SELECTING}\n{IN_A_FILE}")
@click.argument("name", required=False, metavar="[RUN | FILE | FILE#RUN]")
@click.argument("within", required=False, metavar="")
@click.option("--read", is_flag=True, help="Walk through timeline, arguments, results, paraphrase and answer.")
@click.option("--step", metavar="N", help="Print this step in full: its messages, arguments and result.")
@click.option("--errors", is_flag=True, help="Only what failed, and the steps of errors and warnings.")
@click.option(
    "--tool", "tools", multiple=True, metavar="NAME", help="Only this tool's calls. Takes a glob; repeatable."
)
@click.option("--models", is_flag=True, help="Every step, with the model calls, their times and their tokens.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "html"]),
    default="text",
    show_default=True,
    help="html is every view as one file that works offline, with personal data masked.",
)
@selection_options
def show(
    name: str | None,
    within: str | None,
    read: bool,
    step: str | None,
    errors: bool,
    tools: tuple[str, ...],
    models: bool,
    format_: str,
    choice: Choice,
) -> None:
    """Show what a run did: its tool calls, what came back, and the findings at their steps.

    \b
      unsilent show last
      unsilent show trace.json --step 3
      unsilent show last --format html > run.html

    Steps have the numbers that findings use; 3.1 is the first call that step 3 asked for. Without RUN, it is the last
    run.
    """
    only = Filter(errors, tools)
    views = {"--read": read, "--step": step is not None, "--models": models, "--errors or --tool": bool(only)}
    views["--format html"] = format_ == "html"
    if len(asked := [flag for flag, is_given in views.items() if is_given]) > 1:
        raise click.UsageError(f"{asked[0]} cannot go with {asked[1]}")
    if format_ == "html":
        require_redirection()
        emit(pages.of_opened(open_runs(name, choice, within)), as_utf8=True)
        return
    found = open_runs(name, choice, within)
    whole = None if step is None else _numbered(found.one(), step)
    if format_ == "json":
        runs = [run_fields(review, whole, only, with_claims=read) for review in found.runs]
        emit_json({"runs": runs, "damaged": to_builtins(found.problems)})
        return
    columns, paint = columns_for_tables(), painter()
    problems = [f"{paint(problem.label, 'warning')}: {printable(problem.reason)}" for problem in found.problems]
    if len(found.runs) > _RUNS_IN_FULL and not only and not models:
        emit("\n\n".join([run_list(found.runs, found.name, columns, paint), *problems]))
        return
    blocks: list[str] = []
    for review in _matching(found, only):
        text = RunText(review, found.name_of(review), columns=columns, paint=paint)
        body, hints = text.step(whole) if whole else text.walk() if read else text.timeline(only, models=models)
        blocks += filter(None, [body, *problems * (len(found.runs) == 1), hints])
    emit("\n\n".join(blocks + problems * (len(found.runs) > 1)))


def _matching(found: Opened, only: Filter) -> list[Review]:
    """Of a file's runs, those that have something to show. If none has, the first says why."""
    if not only or len(found.runs) == 1:
        return found.runs
    matching = [review for review in found.runs if only.applied(review)]
    emit(f"{len(matching):,} of the file's {len(found.runs):,} runs have such a step", err=True)
    return matching or found.runs[:1]


def _numbered(review: Review, label: str) -> Step | Action:
    steps = review.run.steps
    if re.fullmatch(r"[0-9]{1,9}", label) and 1 <= int(label) <= len(steps):
        return steps[int(label) - 1]
    if action := next((action for action, own in review.labels.items() if own == label), None):
        return action
    example = next((f", and calls such as {own}" for own in review.labels.values() if "." in own), "")
    raise click.BadParameter(f"the run's steps are 1 to {len(steps)}{example}", param_hint="--step")
