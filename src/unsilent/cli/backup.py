"""`unsilent backup`."""

from pathlib import Path

import click
from msgspec.structs import asdict

from unsilent.cli.output import emit, emit_json, format_option, tell
from unsilent.cli.places import store_options
from unsilent.cli.selecting import choice_of
from unsilent.cli.stores import opened
from unsilent.store import list_projects
from unsilent.store.backups import Backup, back_up
from unsilent.text.phrasing import counted, listed
from unsilent.text.sizes import in_units
from unsilent.text.terminal import printable


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@store_options
@format_option
def backup(file: Path, store: Path | None, config: Path | None, format_: str) -> None:
    """Write a project's whole store to one file, and verify it.

    Recording may go on meanwhile. The file holds prompts, the audit log and the store's secret key, so keep it as
    private as the store. To share a run, use `export`.

    \b
      unsilent backup 2026-12-24.backup
    """
    with opened(choice_of(store, config)) as source:
        source.find("")  # sorts the last events into runs
        written = back_up(source, file)
        others = [name for name in list_projects(source.location) if name != source.location.project]
    if format_ == "json":
        emit_json({"file": str(file), "other_projects": others, **asdict(written)})
    else:
        emit(printable(f"wrote and verified {file} ({in_units(written.bytes)}): {described(written)}"))
        if others:
            tell(f"other projects are not in it: {listed(others)}; back up each with --project")


def described(backup: Backup) -> str:
    counts = [(backup.runs, "run"), (backup.events, "event"), (backup.sheets, "sheet")]
    return ", ".join(counted(*pair) for pair in (*counts, (backup.audit_lines, "audit line")))
