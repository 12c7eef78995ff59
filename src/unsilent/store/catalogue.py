"""The tables that list runs. Writers only append events; whoever reads next brings these up to date."""

import time
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from unsilent.protocols.values import as_id
from unsilent.store import labelling, rows
from unsilent.store.database import Database
from unsilent.store.entries import RUN_COLUMNS, TAGS, RunEntry, entries_of
from unsilent.store.readings import Kept, Readings
from unsilent.store.recent import Mark, Recent, go_by_order
from unsilent.store.rows import Stored
from unsilent.store.sorting import SortedRun, by_conversation, marked_run
from unsilent.store.totals import Changes

BATCH_EVENTS = 4000
BATCH_BYTES = 256 << 20
RECENT_EVENTS = 2000
RECENT_SECONDS = 24 * 3600
"""A call can continue a conversation that is among the latest events of its origin, and at most this old."""
_ORIGINS_REMEMBERED = 16
_QUEUE = (
    "INSERT INTO pending (run, backlog, since, quiet_from) VALUES (?, 0, ?, ?) ON CONFLICT (run) DO UPDATE SET "
    "since = CASE WHEN pending.backlog = 0 AND pending.since < excluded.since THEN pending.since "
    "ELSE excluded.since END, backlog = 0, quiet_from = excluded.quiet_from, changes = pending.changes + 1"
)


class _Batch(Struct):
    before: dict[str, SortedRun]
    """The runs that were looked at, as the tables have them."""
    after: dict[str, SortedRun]


class Catalogue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: dict[str, Recent] = {}

    def bring_up_to_date(self, seconds: float | None = None, readings: Readings | None = None) -> None:
        """With `seconds`, it starts no batch after that long, and leaves the work to any process that is at it.

        `readings` gets those of the runs that are to be checked.
        """
        database, began = self._database, time.monotonic()
        if database.counter("sorted") >= database.newest_seq():
            return
        newest = database.settled_seq()
        while database.counter("sorted") < newest:
            with database.turn_to_sort(wait=seconds is None) as is_our_turn:
                if not is_our_turn:
                    return
                self._sort_a_batch(newest, readings)
            if seconds is not None and time.monotonic() - began >= seconds:
                return

    def _sort_a_batch(self, newest: int, readings: Readings | None) -> None:
        """If another process was quicker, its result stands."""
        database = self._database
        with database.transaction(writes=False):
            state = _state(database)
            events = _next_events(database, state[0], newest)
            batch = self._sort(events)
        with database.transaction(writes=True):
            if _state(database) == state and state[0] < newest:
                _write(database, batch)
                done = events[-1].seq if events else newest
                database.execute("UPDATE meta SET value = ? WHERE name = 'sorted'", [done])
                database.bump("changes")
        for id, run in batch.after.items():
            if readings and run.entry.active and run.entry.last_seq > state[0]:
                readings.put(id, Kept(run.own, run.reading))

    def _sort(self, events: Sequence[Stored]) -> _Batch:
        database, batch = self._database, _Batch({}, {})
        marked: dict[str, list[Stored]] = {}
        loose: dict[str, list[Stored]] = {}
        for stored in events:
            if run := as_id(stored.event.head.get("run")):
                marked.setdefault(database.indexable(run), []).append(stored)
            else:
                loose.setdefault(stored.origin, []).append(stored)
        for origin, news in loose.items():
            earlier, runs = self._sort_loose(origin, news)
            batch.before |= earlier
            batch.after |= {run.entry.id: run for run in runs}
        batch.before |= self._load(marked)
        for id, news in marked.items():
            so_far = batch.after.get(id) or batch.before.get(id)
            own = sorted([*(so_far.own if so_far else ()), *news], key=lambda stored: stored.seq)
            batch.after[id] = marked_run(id, own)
            batch.after[id].lent = so_far.lent if so_far else []
            batch.after[id].traces = so_far.traces if so_far else set()
        for sorted_run in batch.after.values():
            _make_indexable(database, sorted_run)
        return batch

    def _sort_loose(self, origin: str, news: list[Stored]) -> tuple[dict[str, SortedRun], list[SortedRun]]:
        """The runs that these events may continue; and what becomes of all together."""
        marks, by_trace = _recent_runs(self._database, origin, news), _runs_by_trace(self._database, origin, news)
        if go_by_order(news):
            earlier = self._load(by_trace | marks.keys())
            return earlier, _sorted_with(earlier, news)
        recent = self._recent[origin] = self._recent.pop(origin, Recent())
        if len(self._recent) > _ORIGINS_REMEMBERED:
            del self._recent[next(iter(self._recent))]
        earlier = self._load(by_trace | recent.needed(marks, news))
        runs = _sorted_with(earlier, news)
        while further := recent.reached_by(runs, earlier):
            earlier |= self._load(further)
            runs = _sorted_with(earlier, news)
        recent.remember(runs)
        return earlier, runs

    def _load(self, ids: Collection[str]) -> dict[str, SortedRun]:
        database = self._database
        entries = entries_of(database.among(f"SELECT {RUN_COLUMNS} FROM runs WHERE id IN (?)", ids))
        runs = {entry.id: SortedRun(entry, []) for entry in entries}
        members = sorted(database.among("SELECT seq, run, lent FROM members WHERE run IN (?)", runs))
        events = {stored.seq: stored for stored in rows.numbered(database, {seq for seq, _, _ in members})}
        for seq, run, is_lent in members:
            if seq in events:
                (runs[run].lent if is_lent else runs[run].own).append(events[seq])
        for run, trace in database.among("SELECT run, trace FROM traces WHERE run IN (?)", runs):
            runs[run].traces.add(trace)
        return runs


def forget(database: Database, runs: Sequence[RunEntry]) -> None:
    """All rows about them but those in `members` and `uses`."""
    changes, ids = Changes(), [run.id for run in runs]
    for run in runs:
        changes.add_run(run, -1)
    labelling.drop(database, ids, changes)
    changes.write(database)
    for table, column in (("runs", "id"), ("traces", "run"), ("pending", "run"), ("outbox", "run")):
        database.among(f"DELETE FROM {table} WHERE {column} IN (?)", ids)


def _state(database: Database) -> tuple[int, int]:
    return database.counter("sorted"), database.counter("removals")


def _next_events(database: Database, after: int, newest: int) -> list[Stored]:
    batch, size = [], 0
    statement = f"SELECT {rows.COLUMNS} FROM events WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT {BATCH_EVENTS}"
    for stored in rows.unpacked(database, database.query(statement, [after, newest])):
        batch.append(stored)
        if (size := size + sum(map(len, stored.event.bodies.values()))) > BATCH_BYTES:
            break
    return batch


def _sorted_with(earlier: dict[str, SortedRun], news: list[Stored]) -> list[SortedRun]:
    known = {stored.seq: id for id, run in earlier.items() for stored in run.own}
    before = sorted((stored for run in earlier.values() for stored in run.own), key=lambda stored: stored.seq)
    return by_conversation([*before, *news], known)


def _recent_runs(database: Database, origin: str, events: Sequence[Stored]) -> dict[str, Mark]:
    runs, total, oldest = {}, 0, events[0].received - RECENT_SECONDS
    statement = (
        "SELECT id, last_seq, events, marked, received FROM runs WHERE origin = ? ORDER BY last_seq DESC LIMIT ?"
    )
    for run, last, size, is_marked, received in database.query(statement, [origin, 2 * RECENT_EVENTS]):
        if not is_marked and received > oldest and total < RECENT_EVENTS:
            runs[run] = last, size
            total += size
    return runs


def _runs_by_trace(database: Database, origin: str, events: Sequence[Stored]) -> set[str]:
    traces = {as_id(stored.event.head.get("trace")) or "" for stored in events}
    wanted = [database.indexable(trace) for trace in traces if trace and trace.isascii()]
    statement = "SELECT run, origin, marked FROM traces JOIN runs ON id = run WHERE trace IN (?)"
    return {run for run, its, is_marked in database.among(statement, wanted) if its == origin and not is_marked}


def _make_indexable(database: Database, run: SortedRun) -> None:
    run.traces = {database.indexable(trace) for trace in run.traces if trace.isascii()}
    for tag in (*TAGS, "name", "question"):
        if value := getattr(run.entry, tag):
            setattr(run.entry, tag, database.indexable(value))


def _write(database: Database, batch: _Batch) -> None:
    """Only what differs."""
    before, after = batch.before, batch.after
    changed = [run for id, run in after.items() if id not in before or not _is_same(before[id], run)]
    gone = [run for id, run in before.items() if id not in after]
    outdated = [before[run.entry.id] for run in changed if run.entry.id in before]
    homes = {stored.seq: run.entry.id for run in changed for stored in run.own} if gone else {}
    labelling.hand_on(database, {run.entry.id: homes[run.own[0].seq] for run in gone if run.own})
    forget(database, [run.entry for run in gone])
    for table, key, rows_of in (
        ("members", "run = ? AND seq = ?", _members),
        ("traces", "trace = ? AND run = ?", _traces),
        ("uses", "piece = ? AND run = ?", _uses),
    ):
        old, new = ({row for run in runs for row in rows_of(run)} for runs in ([*gone, *outdated], changed))
        database.each(f"DELETE FROM {table} WHERE {key}", [row[:2] for row in old - new])
        database.insert(table, sorted(new - old))
    _write_entries(database, [run.entry for run in outdated], [run.entry for run in changed])
    active = [run for run in changed if run.entry.active]
    database.each(_QUEUE, [(r.entry.id, r.entry.received, 0.0 if _has_ended(r) else r.entry.received) for r in active])


def _has_ended(run: SortedRun) -> bool:
    """A run that only a header names has no end to wait for, just as a conversation has none."""
    return run.entry.marked and not run.entry.open and any(one.event.head.get("kind") == "run" for one in run.own)


def _write_entries(database: Database, outdated: Sequence[RunEntry], entries: Sequence[RunEntry]) -> None:
    changes, ends = Changes(), {entry.id: entry.ended for entry in outdated}
    for some, amount in ((outdated, -1), (entries, 1)):
        for entry in some:
            changes.add_run(entry, amount)
    changes.write(database)
    database.among("DELETE FROM runs WHERE id IN (?)", ends)
    database.insert("runs", [[int(v) if isinstance(v, bool) else v for v in astuple(entry)] for entry in entries])
    moved = [(entry.ended, entry.id) for entry in entries if ends.get(entry.id, entry.ended) != entry.ended]
    database.each("UPDATE labels SET ended = ? WHERE run = ?", moved)


def _is_same(one: SortedRun, other: SortedRun) -> bool:
    return one.entry == other.entry and set(_members(one)) == set(_members(other))


def _members(run: SortedRun) -> Iterator[tuple[str, int, int]]:
    lent = {stored.seq: 1 for stored in run.lent} | {stored.seq: 0 for stored in run.own}
    return ((run.entry.id, seq, is_lent) for seq, is_lent in lent.items())


def _traces(run: SortedRun) -> Iterator[tuple[str, str]]:
    return ((trace, run.entry.id) for trace in run.traces)


def _uses(run: SortedRun) -> Iterator[tuple[int, str]]:
    return ((piece, run.entry.id) for piece in set[int]().union(*(stored.pieces for stored in (*run.own, *run.lent))))
