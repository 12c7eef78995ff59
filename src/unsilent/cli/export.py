"""`unsilent export`."""

import re
from importlib.metadata import version
from pathlib import Path

import click

from unsilent.cli.naming import one_run, short_id
from unsilent.cli.output import emit, emit_json, format_option
from unsilent.cli.refusals import Refusal
from unsilent.cli.saving import save, tell_what_is_masked
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.cli.stores import reading
from unsilent.formats.blackbox import MAX_BYTES, black_box_lines
from unsilent.store.exporting import for_strangers
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable


@click.command(epilog=SELECTING)
@click.argument("name", required=False, metavar="[RUN]")
@selection_options
@click.option("-o", "--output", metavar="FILE", help="Gzipped if it ends in .gz; - for standard output.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option("--mask/--no-mask", default=True, show_default=True, help="Hide personal data and internal hosts.")
@format_option
def export(name: str | None, choice: Choice, output: str | None, force: bool, mask: bool, format_: str) -> None:
    """Write one run as a black-box file, to share or keep.

    \b
      unsilent export last --mask -o run.jsonl.gz
      unsilent export --request-id 7f3c -o -

    check, show and import read it back whole. Credentials are never in it. Without RUN, it is the last run.
    """
    if output == "-" and format_ == "json":
        raise click.UsageError("standard output cannot hold both the file and --format json")
    with reading(choice) as store:
        run = one_run(store, name, choice)
        events, short = store.events(run.id), short_id(store, run.id)
    if sum(len(body) for event in events for body in event.bodies.values()) > MAX_BYTES:
        raise Refusal(f"run {short} has more than {MAX_BYTES / 2**30:g} GiB of bodies, the limit for a black box")
    is_personal = mask or choice.settings.redact.personal
    about = {"masked": ["credentials", *["personal"] * is_personal], "written_by": version("unsilent")}
    lines = black_box_lines(run.id, for_strangers(events, choice.settings.redact, personal=is_personal), about)
    path = Path(output or f"run-{re.sub(r'[^0-9A-Za-z-]', '_', short)[:64]}.jsonl")
    if output == "-":
        for line in lines:
            emit(line.decode(), as_utf8=True)
    else:
        save(path, lines, force)
    if format_ == "json":
        fields = {"run": run.id, "file": str(path), "steps": run.steps, "masked": about["masked"]}
        emit_json(fields)
        return
    place = "standard output" if output == "-" else path
    emit(printable(f"wrote run {short} ({counted(run.steps, 'step')}) to {place}"), err=output == "-")
    tell_what_is_masked(is_personal)
