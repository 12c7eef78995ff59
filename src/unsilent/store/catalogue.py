"""The tables that list runs. Writers only append events; whoever reads next brings these up to date."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import astuple

from unsilent.protocols.values import as_id
from unsilent.store import rows
from unsilent.store.database import counter, transaction
from unsilent.store.entries import RunEntry
from unsilent.store.rows import Stored
from unsilent.store.sorting import SortedRun, by_conversation, marked_run

BATCH_EVENTS = 4000
BATCH_BYTES = 256 << 20
RECENT_EVENTS = 2000
RECENT_SECONDS = 24 * 3600
"""A call can continue a conversation that is among the latest events of its origin, and at most this old."""
_ADD_RUN = f"INSERT OR REPLACE INTO runs VALUES ({', '.join('?' * len(RunEntry.__struct_fields__))})"


def bring_up_to_date(connection: sqlite3.Connection) -> None:
    """The sorting holds no lock. If another process was quicker, its result stands."""
    newest = connection.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
    while counter(connection, "sorted") < newest:
        with transaction(connection, writes=False):
            state = _state(connection)
            batch = _next_batch(connection, state[0])
            replaced: set[str] = set()
            runs = list(_sort(connection, batch, replaced))
        with transaction(connection, writes=True):
            if _state(connection) == state:
                forget(connection, replaced)
                _write(connection, runs)
                done = batch[-1].seq if batch else newest
                connection.execute("UPDATE meta SET value = ? WHERE name = 'sorted'", (done,))


def forget(connection: sqlite3.Connection, runs: Iterable[str]) -> None:
    ids = [(run,) for run in runs]
    for table, column in (("runs", "id"), ("members", "run"), ("traces", "run")):
        connection.executemany(f"DELETE FROM {table} WHERE {column} = ?", ids)


def _state(connection: sqlite3.Connection) -> tuple[int, int]:
    return counter(connection, "sorted"), counter(connection, "removals")


def _next_batch(connection: sqlite3.Connection, after: int) -> list[Stored]:
    batch, size = [], 0
    query = f"SELECT {rows.COLUMNS} FROM events WHERE seq > ? ORDER BY seq LIMIT {BATCH_EVENTS}"
    for stored in rows.read(connection, query, (after,)):
        batch.append(stored)
        if (size := size + sum(map(len, stored.event.bodies.values()))) > BATCH_BYTES:
            break
    return batch


def _sort(connection: sqlite3.Connection, batch: Sequence[Stored], replaced: set[str]) -> Iterator[SortedRun]:
    marked: dict[str, list[Stored]] = {}
    loose: dict[str, list[Stored]] = {}
    for stored in batch:
        if run := as_id(stored.event.head.get("run")):
            marked.setdefault(run.encode(errors="replace").decode(), []).append(stored)
        else:
            loose.setdefault(stored.origin, []).append(stored)
    for origin, events in loose.items():
        earlier = {run: rows.of_run(connection, run, lent_too=False) for run in _context(connection, origin, events)}
        known = {stored.seq: run for run, members in earlier.items() for stored in members}
        before = sorted((stored for members in earlier.values() for stored in members), key=lambda stored: stored.seq)
        replaced.update(earlier)
        yield from by_conversation([*before, *events], known)
    for run, events in marked.items():
        yield marked_run(run, [*rows.of_run(connection, run), *events])


def _context(connection: sqlite3.Connection, origin: str, events: Sequence[Stored]) -> set[str]:
    """The runs that these events may continue."""
    runs, total = set(), 0
    query = "SELECT id, events FROM runs WHERE origin = ? AND NOT marked AND received > ? ORDER BY last_seq DESC"
    for run, size in connection.execute(query, (origin, events[0].received - RECENT_SECONDS)):
        runs.add(run)
        if (total := total + size) >= RECENT_EVENTS:
            break
    query = "SELECT run FROM traces JOIN runs ON id = run WHERE trace = ? AND origin = ? AND NOT marked"
    for trace in {trace for stored in events if (trace := as_id(stored.event.head.get("trace"))) and trace.isascii()}:
        runs.update(run for (run,) in connection.execute(query, (trace, origin)))
    return runs


def _write(connection: sqlite3.Connection, runs: Sequence[SortedRun]) -> None:
    for run in runs:
        name = run.entry.id
        connection.execute(_ADD_RUN, astuple(run.entry))
        members = [(name, stored.seq, lent) for lent in (False, True) for stored in (run.lent if lent else run.own)]
        connection.executemany("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", members)
        traces = [(trace, name) for trace in run.traces if trace.isascii()]
        connection.executemany("INSERT OR IGNORE INTO traces VALUES (?, ?)", traces)
