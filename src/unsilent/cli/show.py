"""`unsilent show`."""

import os
import shlex

import click
from msgspec import to_builtins

from unsilent.cli.output import columns_for_tables, emit, painter
from unsilent.cli.selecting import SELECTING, Choice, NoSuchRun, Refusal, one_run, opened, selection_options, short_id
from unsilent.formats import Input, read_event_log, read_recording
from unsilent.formats.events import FORMAT_NAME, recording_of
from unsilent.formats.inputs import STANDARD_INPUT
from unsilent.model import Event, Recording, Step, UnreadableInput
from unsilent.report import InputProblem
from unsilent.report.jsonreport import json_document
from unsilent.report.timeline import Timeline, timelines
from unsilent.report.timeline_text import TimelineText
from unsilent.text.phrasing import counted, listed
from unsilent.text.terminal import printable

_IDS_SHOWN = 5


@click.command(epilog=SELECTING)
@click.argument("name", required=False, metavar="[RUN | FILE [RUN]]")
@click.argument("within", required=False, metavar="")
@click.option("--step", type=int, metavar="N", help="Print this step in full: its messages, arguments and result.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@selection_options
def show(name: str | None, within: str | None, step: int | None, format_: str, choice: Choice) -> None:
    """Show what a run did, step by step.

    Steps have the numbers that findings use. Equal results have the same #digest. Without RUN, it is the last run.
    """
    if name and (name == STANDARD_INPUT or os.path.lexists(name)):
        recording, events = _read(name, choice)
        found = _picked(timelines(recording, choice.settings.redact, events), name, within, one=step is not None)
        again = [name, *([within or "RUN"] if within or len(found) > 1 else [])]
    else:
        recording, found, short = _stored(name, choice)
        if within:
            raise click.UsageError("show takes one run")
        again = [short]
    if not found:
        raise Refusal("; ".join([f"{recording.source} holds no steps", *recording.problems]))
    whole = None if step is None else _numbered(found[0], step)
    damaged = [InputProblem(recording.source, problem) for problem in recording.problems]
    if format_ == "json":
        runs = [_fields(timeline, whole) for timeline in found]
        emit(json_document({"runs": runs, "damaged": to_builtins(damaged)}), as_utf8=True)
        return
    paint = painter()
    text = TimelineText(columns=columns_for_tables(), paint=paint)
    blocks = [text.render_step(found[0], whole)] if whole else [text.render(timeline) for timeline in found]
    blocks += [f"{paint('damaged', 'warning')}: {printable(problem.reason)}" for problem in damaged]
    if not whole:
        blocks.append(paint(printable(f"for one step in full: unsilent show {shlex.join(again)} --step N"), "faint"))
    emit("\n\n".join(blocks))


def _read(path: str, choice: Choice) -> tuple[Recording, list[Event]]:
    if choice.has_conditions:
        raise click.UsageError(printable(f"only stored runs can be selected; first `unsilent import {path}`"))
    try:
        data = Input(path, named=True).read()
        recording = read_recording(path, data)
        return recording, read_event_log(data).events if recording.format == FORMAT_NAME else []
    except UnreadableInput as error:
        raise Refusal(f"{path}: {InputProblem(path, str(error)).reason}") from None


def _stored(name: str | None, choice: Choice) -> tuple[Recording, list[Timeline], str]:
    try:
        with opened(choice) as store:
            run = one_run(store, name, choice)
            events = store.events(run.id)
            recording = recording_of(f"run {run.id[:16]}", events, run.id)
            return recording, timelines(recording, choice.settings.redact, events, store.key), short_id(store, run.id)
    except NoSuchRun as error:
        raise Refusal(f"there is no file {name!r}, and {error.message}" if name else error.message) from None


def _picked(found: list[Timeline], path: str, prefix: str | None, *, one: bool) -> list[Timeline]:
    picked = [each for each in found if each.run.id == prefix] or [
        each for each in found if each.run.id.startswith(prefix or "")
    ]
    if (prefix and not picked) or (len(picked) > 1 and (one or prefix)):
        ids = [each.run.id for each in picked or found]
        shown = [*ids[:_IDS_SHOWN], *[f"{len(ids) - _IDS_SHOWN:,} more"] * (len(ids) > _IDS_SHOWN)]
        raise Refusal(f"{path} holds {counted(len(found), 'run')}; after the file, name one of {listed(shown)}")
    return picked


def _numbered(timeline: Timeline, number: int) -> Step:
    if not 1 <= number <= len(timeline.run.steps):
        raise click.BadParameter(f"the run's steps are 1 to {len(timeline.run.steps)}", param_hint="--step")
    return timeline.run.steps[number - 1]


def _fields(timeline: Timeline, whole: Step | None) -> dict[str, object]:
    run = timeline.run
    steps = to_builtins([timeline.row(whole)] if whole else timeline.rows())
    if whole:
        content = {
            "messages": whole.request.messages if whole.request else (),
            "reply": whole.reply and whole.reply.message,
            **{name: getattr(whole, name) for name in ("input", "output", "documents", "candidates")},
        }
        steps[0]["content"] = to_builtins(content)
    about = {"id": run.id, "source": run.source, "format": run.format, "user": run.user, "session": run.session}
    return {
        **about,
        **to_builtins(timeline.bounds),
        "started": timeline.started,
        "ended": timeline.ended,
        "steps": steps,
    }
