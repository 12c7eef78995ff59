"""Sampling: whole sessions in which nothing was found are removed, once they have been over for a while."""

import hmac
from collections.abc import Iterator

from unsilent.store import counters, labelling, removing
from unsilent.store.database import Database
from unsilent.store.entries import RUN_COLUMNS, RunEntry, entries_of
from unsilent.store.store import Store

RUNS_AT_ONCE = 200
MAX_SESSION_RUNS = 10_000
"""A longer session is kept: removing it at one stroke would hold up the writers."""


def is_in_sample(key: bytes, entry: RunEntry, share: float) -> bool:
    """The same on every node. A larger share keeps all that a smaller one does."""
    name = f"session {entry.session}" if entry.session else f"run {entry.id}"
    digest = hmac.digest(key, b"sample " + name.encode(errors="replace"), "sha256")
    return int.from_bytes(digest[:6], "big") < share * (1 << 48)


class Sampler:
    """Goes through the runs in the order of their last events. A run that gets another one comes up again."""

    def __init__(self, store: Store, share: float, after_seconds: float) -> None:
        self._store, self._share, self._after = store, share, after_seconds
        self._seen_to = 0

    def thin(self, up_to: int) -> int:
        """Only runs with no event after the number `up_to`. Returns how many it removed."""
        database, removed = self._store.database, 0
        while True:
            self._store.sort()  # so that little is left for when the writers wait
            with database.reading():
                before = database.now() - self._after
                entries = list(self._next_runs(up_to, before))
            if not entries:
                return removed
            if unlucky := [entry for entry in entries if not is_in_sample(self._store.key, entry, self._share)]:
                with database.using("write"):
                    removing.complete_uses(database)
                    with database.alone():
                        self._store.sort()  # and no span can arrive between this and the removal
                        count, is_settled = _remove(database, unlucky, up_to, before)
                removed += count
                if not is_settled:
                    return removed
            self._seen_to = entries[-1].last_seq

    def _next_runs(self, up_to: int, before: float) -> Iterator[RunEntry]:
        statement = f"SELECT {RUN_COLUMNS} FROM runs WHERE last_seq > ? AND last_seq <= ? ORDER BY last_seq LIMIT ?"
        for entry in entries_of(self._store.database.query(statement, [self._seen_to, up_to, RUNS_AT_ONCE])):
            if entry.received >= before:
                return
            yield entry


def _remove(database: Database, unlucky: list[RunEntry], up_to: int, before: float) -> tuple[int, bool]:
    """Also says whether all were decided. Those that wait for a check are not."""
    going, is_settled = list[RunEntry](), True
    for column, value in {("session", run.session) if run.session else ("id", run.id) for run in unlucky}:
        statement = f"SELECT {RUN_COLUMNS} FROM runs WHERE {column} = ? LIMIT {MAX_SESSION_RUNS + 1}"
        session = entries_of(database.query(statement, [value]))
        if len(session) > MAX_SESSION_RUNS or any(run.received >= before or run.last_seq > up_to for run in session):
            continue
        if column == "id" and any(run.session for run in session):  # a late span has named one
            continue
        if database.among("SELECT 1 FROM pending WHERE run IN (?)", [run.id for run in session]):
            is_settled = False
        elif all(_is_uneventful(database, run) for run in session):
            going += session
    if going:
        removing.remove(database, {run.id for run in going})
        events = sum(run.events for run in going)
        counters.add(database, {("sampled_out_runs", ()): len(going), ("sampled_out_events", ()): events})
    return len(going), is_settled


def _is_uneventful(database: Database, run: RunEntry) -> bool:
    if run.is_trial or run.open or run.lost:
        return False
    if not run.active:  # it is never checked
        return not run.failures
    result = labelling.result_of(database.value("SELECT result FROM results WHERE run = ?", [run.id]))
    if result is None or result.last_seq != run.last_seq or result.crashes:
        return False
    return all(problem.severity == "note" and not problem.is_chain for problem in result.problems)
