"""`unsilent migrate`."""

import sys
import time
from collections.abc import Iterator

import click
from msgspec.structs import asdict

from unsilent.cli.output import emit, emit_json, format_option, tell
from unsilent.cli.places import refuse_server
from unsilent.cli.refusals import refusing
from unsilent.model import Settings
from unsilent.store import Location, list_projects, locate, migrating, open_store
from unsilent.store.migrating import Migration, Progress
from unsilent.text.phrasing import counted, listed
from unsilent.text.terminal import printable

_DIFFERENCES_SHOWN = 20
_PROGRESS_SECONDS = 5.0


@click.command()
@click.argument("url", required=False)
@click.option("--store", metavar="FOLDER", help="Copy this folder, not the project's .unsilent.")
@click.option("--project", metavar="NAME", help="Copy only this project.")
@click.option("--to-project", metavar="NAME", help="The copy's project, if it is to have another name.")
@refuse_server
@format_option
def migrate(url: str | None, store: str | None, project: str | None, to_project: str | None, format_: str) -> None:
    """Copy a local store into PostgreSQL, and verify every run.

    All its projects are copied, and nothing is removed. If the copy is interrupted, run the command again. Without
    URL, it is the one in UNSILENT_STORE. Exit status 1: the two differ.

    \b
      unsilent migrate postgresql://unsilent@db.example.com/traces
    """
    copies, is_same = [], True
    with refusing():
        for source, target in _pairs(url, store, project, to_project):
            with open_store(source, Settings(), create=False) as local:
                done = migrating.migrate(local, target, _progress())
            copies.append({"project": source.project, "from": str(source), "to": str(target), **asdict(done)})
            is_same &= not (done.differences or done.events_since)
            if format_ == "text":
                emit("\n".join(map(printable, _told(done, source, target))))
    if format_ == "json":
        emit_json({"same": is_same, "projects": copies})
    elif is_same:
        emit("to use the copy, set UNSILENT_STORE to its URL")
    sys.exit(not is_same)


def _pairs(
    url: str | None, store: str | None, project: str | None, name: str | None
) -> list[tuple[Location, Location]]:
    source, target = locate(store), locate(url)
    if not target.url:
        raise click.UsageError("give the URL of the database to copy into, as postgresql://user@host/database")
    if source.url and store:
        raise click.UsageError("--store must be a folder; from one database to another, use backup and restore")
    folder = Location(source.root)
    projects = [project] if project else list_projects(folder) or [folder.project]
    if name and len(projects) > 1:
        raise click.UsageError(f"--to-project needs --project, since the store has {listed(projects)}")
    return [(locate(folder, each), locate(target, name or each)) for each in projects]


def _told(done: Migration, source: Location, target: Location) -> Iterator[str]:
    copied = f"copied {counted(done.copied_events, 'event')} from {source} to {target}"
    yield f"{source} was copied to {target} before" if done.was_done_before else copied
    yield from done.differences[:_DIFFERENCES_SHOWN]
    compared = [(done.runs, "run"), (done.events, "event"), (done.sheets, "sheet"), (done.audit_lines, "audit line")]
    verdict = counted(len(done.differences), "difference") if done.differences else "all are the same"
    yield f"compared {', '.join(counted(*pair) for pair in compared)}: {verdict}"
    if done.events_since or (done.was_done_before and done.differences):
        yield "one of the two has changed since the copy was made; `export` and `import` move later runs"


def _progress() -> Progress:
    last = time.monotonic()

    def show(doing: str, events: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _PROGRESS_SECONDS:
            last = time.monotonic()
            tell(f"{doing} {counted(events, 'event')} so far")

    return show
