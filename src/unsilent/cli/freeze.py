"""`unsilent freeze`."""

from pathlib import Path

import click

from unsilent.cli.naming import LAST_COMMAND, described, named, one_run, short_id
from unsilent.cli.output import emit, emit_json, format_option, tell
from unsilent.cli.refusals import Refusal
from unsilent.cli.saving import save, tell_what_is_masked
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.cli.stores import reading
from unsilent.experiments.scenes.freezing import default_path, scene_of
from unsilent.experiments.scenes.scene import ReplayError
from unsilent.store import Selection
from unsilent.text.phrasing import counted, listed
from unsilent.text.terminal import printable


@click.command(epilog=SELECTING)
@click.argument("name", required=False, metavar="[RUN]")
@selection_options
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="By default, scene-RUN.jsonl.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option("--mask/--no-mask", default=True, show_default=True, help="Hide personal data and internal hosts.")
@format_option
def freeze(name: str | None, choice: Choice, output: Path | None, force: bool, mask: bool, format_: str) -> None:
    """Write a run as a scene: one masked file, to commit and to replay.

    \b
      unsilent freeze last -o scene.jsonl
      unsilent freeze last-command --mask

    Without RUN, it is the last run. last-command takes every run of the last command, which a script that holds
    several conversations needs. check and show read the file too.
    """
    with reading(choice) as store:
        runs = named(store, name, choice.conditions)[::-1] if name == LAST_COMMAND else []
        runs = runs or [one_run(store, name, choice)]
        short = short_id(store, runs[-1].id)
        try:
            scene = scene_of(store, [run.id for run in runs], short)
        except ReplayError as error:
            raise Refusal(error) from None
        which = described(store, runs[-1])
        others = len(store.runs(Selection(origin=runs[0].origin))) - len(runs)
    path = output or default_path(short)
    save(path, scene.lines(choice.settings, personal=mask), force)
    calls, tools = len(scene.calls), sum(frozen.step.kind == "tool" for frozen in scene.steps)
    searches = sum(frozen.step.kind == "retrieval" for frozen in scene.steps)
    if format_ == "json":
        fields = {"runs": list(scene.runs), "file": str(path), "calls": calls, "tools": tools, "searches": searches}
        emit_json(fields)
        return
    held = [
        counted(calls, "model call"),
        counted(tools, "tool call"),
        *[counted(searches, "retrieval")] * bool(searches),
    ]
    emit(printable(f"froze {listed(held)} in {path}"))
    if not name:  # after a program that recorded nothing, the last run is another program's
        tell(f"it is run {which}")
    tell_what_is_masked(mask or choice.settings.redact.personal)
    if others > 0 and not runs[0].marked:
        tell(f"its command made {counted(others, 'other run')}; `unsilent freeze {LAST_COMMAND}` takes them all")
