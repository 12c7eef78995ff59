"""Copying a local store into PostgreSQL, and comparing the two."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing

from msgspec import Struct
from msgspec.structs import astuple

from unsilent.store import rows
from unsilent.store.contents import Chunk, Contents, contents_of
from unsilent.store.database import Database, Record
from unsilent.store.entries import RUN_COLUMNS, entries_of
from unsilent.store.errors import StoreError
from unsilent.store.filling import keep_windows
from unsilent.store.location import Location
from unsilent.store.opening import open_postgres
from unsilent.store.store import Store

Progress = Callable[[str, int], None]
"""Is told what is being done, and to how many so far."""
_RUNS_AT_ONCE = 50


class Migration(Struct, kw_only=True):
    copied_events: int = 0
    """By this attempt."""
    was_done_before: bool = False
    runs: int = 0
    events: int = 0
    sheets: int = 0
    audit_lines: int = 0
    """These four count what was compared."""
    differences: list[str] = []
    events_since: int = 0
    """Recorded in the local store while it was being copied, and so not in the copy."""


def migrate(store: Store, target: Location, progress: Progress = lambda doing, count: None) -> Migration:
    """After an interruption, another call goes on; after the end, it only compares."""
    if store.location.url or not target.url:
        raise StoreError("migrate copies a local store to a postgresql:// URL; for other ways, use backup and restore")
    store.sort()
    done = Migration()
    with closing(open_postgres(target, True)) as database, contents_of(store) as contents:
        from unsilent.store.postgres.filling import fill, is_filled_from

        def chunks(after: dict[str, int]) -> Iterator[Chunk]:
            for table, part in contents.chunks(after):
                yield table, part
                done.copied_events += len(part) * (table == "events")
                progress("copied", done.copied_events)

        done.was_done_before = is_filled_from(database, contents.heading)
        if not done.was_done_before:
            fill(database, contents.heading, chunks)
            keep_windows(target, contents.heading)
        with database.using("read"):
            _compare_runs(contents.database, database, done, progress)
            _compare_the_rest(contents, database, done)
    with store.database.reading():
        done.events_since = store.database.value("SELECT count(*) FROM events WHERE seq > ?", [contents.heading.newest])
    return done


def _compare_runs(source: Database, target: Database, done: Migration, progress: Progress) -> None:
    """Each run as a reader gets it: its entry, and its events with their pieces put in."""
    last, statement = "", f"SELECT id FROM runs WHERE id > ? ORDER BY id LIMIT {_RUNS_AT_ONCE}"
    while ids := [id for (id,) in source.query(statement, [last])]:
        ours, theirs = _runs(source, ids, target), _runs(target, list(map(target.indexable, ids)), target)
        for id, run in ours.items():
            if theirs.get(id) != run:
                done.differences.append(f"run {id[:64]} {'differs' if id in theirs else 'is missing'}")
        done.runs += len(ours)
        done.events += sum(count for (count,) in source.among("SELECT events FROM runs WHERE id IN (?)", ids))
        last = ids[-1]
        progress("compared", done.events)


def _runs(database: Database, ids: list[str], target: Database) -> dict[str, list[object]]:
    entries = entries_of(database.among(f"SELECT {RUN_COLUMNS} FROM runs WHERE id IN (?)", ids))
    runs: dict[str, list[object]] = {target.indexable(entry.id): [_kept(astuple(entry), target)] for entry in entries}
    members = sorted(database.among("SELECT seq, run FROM members WHERE run IN (?)", ids))
    # A head may hold NaN, which equals nothing.
    events = {s.seq: (repr(s.event.head), s.event.bodies) for s in rows.numbered(database, {seq for seq, _ in members})}
    for seq, run in members:
        runs.get(target.indexable(run), []).append((seq, events.get(seq)))
    return runs


def _compare_the_rest(contents: Contents, target: Database, done: Migration) -> None:
    counts: Counter[str] = Counter()
    for table, columns in (("sheets", "id, sheet, data"), ("audit", "place, line")):
        for part in contents.rows_of(table):
            wanted = {row[0]: (row[0], *row[-2:]) if table == "sheets" else row for row in part if row[0] != 0}
            statement = f"SELECT {columns} FROM {table} WHERE {columns.partition(',')[0]} IN (?)"
            found = {row[0]: row for row in target.among(statement, wanted)}
            name = "sheet" if table == "sheets" else "the audit log's line"
            done.differences += [f"{name} {key} differs" for key, row in wanted.items() if found.get(key) != row]
            counts[table] += len(wanted)
    done.sheets, done.audit_lines = counts["sheets"], counts["audit"]


def _kept(row: Record, target: Database) -> Record:
    return tuple(target.indexable(value) if isinstance(value, str) else value for value in row)
