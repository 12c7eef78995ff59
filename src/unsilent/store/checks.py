"""Sharing out the runs that are to be checked, among any number of workers."""

import os
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from unsilent.model import SEVERITIES
from unsilent.store import counters, labelling, outbox
from unsilent.store.catalogue import Catalogue
from unsilent.store.database import Database
from unsilent.store.entries import RUN_COLUMNS, RunEntry, Selection, entries_of
from unsilent.store.part import Part, where
from unsilent.store.readings import Kept, Readings
from unsilent.store.results import RunResult
from unsilent.text.folding import fold_all
from unsilent.text.redaction import Redactor

QUIET_SECONDS = 5.0
LEASE_SECONDS = 60.0
RESTLESS_SECONDS = 60.0
"""A run that never falls quiet is due once it has waited this much longer."""
MAX_COUNT = 100_000
_SORTING_SECONDS = 1.0
_WORDS_CHARS, _MESSAGE_CHARS = 600, 500
_DUE = "backlog = 0 AND since <= ? AND (quiet_from <= ? OR since <= ?)"


class Claim(Struct, frozen=True):
    entry: RunEntry
    lease: str
    changes: int
    tries: int
    """Above 1, earlier workers died or ran out of time with it. It is then handed out alone."""
    is_backlog: bool
    """Nothing new happened in it: it is being rechecked, or was stored by a version that kept no results."""


class Lag(Struct, frozen=True, kw_only=True):
    """Each count stops at `MAX_COUNT`."""

    due: int
    """Runs that are due, those being checked included."""
    oldest: float
    """For how many seconds the oldest of them has been due."""
    backlog: int
    unsorted: int
    """Events that are in no run yet."""
    oldest_unsorted: float


class Checks(Part):
    """`Store.checks`. Only active runs are checked."""

    def __init__(self, database: Database, catalogue: Catalogue, redactor: Redactor) -> None:
        super().__init__(database, catalogue, redactor)
        self._readings = Readings()

    def sort(self) -> bool:
        """For about a second at most. True if all events that there were at the start are now in their runs."""
        with self._database.using("read"):
            newest = self._database.newest_seq()
            self._readings.drop_old()
            self._catalogue.bring_up_to_date(_SORTING_SECONDS, self._readings)
            return self._database.counter("sorted") >= newest

    def take_reading(self, run: str) -> Kept | None:
        """What `sort` has read of this run, if that is all of it."""
        with self._database.using("read"):
            if not (kept := self._readings.take(run)):
                return None
            members = {seq for (seq,) in self._database.query("SELECT seq FROM members WHERE run = ?", [run])}
        return kept if members == {stored.seq for stored in kept.events} else None

    def claim(
        self, limit: int = 20, *, quiet: float = QUIET_SECONDS, lease: float = LEASE_SECONDS, sorts: bool = True
    ) -> list[Claim]:
        """Runs that are due, which no other worker gets for `lease` seconds. The backlog comes after all others.

        A run is due if it has changed since its check, and has ended or had no event for `quiet` seconds, though it
        be open; or if the time has come that its result asked for.
        """
        if sorts:
            self.sort()
        database = self._database
        with database.using("read"):
            if not self._due(1, quiet, database.now()):
                return []
        with database.writing():
            now, token = database.now(), os.urandom(8).hex()
            found = self._due(limit, quiet, now)
            found = found[:1] if found and found[0].tries > 1 else [claim for claim in found if claim.tries == 1]
            leases = [(token, now + lease, claim.entry.id) for claim in found]
            database.each("UPDATE pending SET lease = ?, leased_until = ?, tries = tries + 1 WHERE run = ?", leases)
        return [replace(claim, lease=token) for claim in found]

    def _due(self, limit: int, quiet: float, now: float) -> list[Claim]:
        records: list[tuple[object, ...]] = []
        for test, values in ((_DUE, _moments(now, quiet)), ("backlog = 1", [])):
            if len(records) < limit:
                records += self._database.query(
                    f"SELECT {RUN_COLUMNS}, changes, tries, backlog FROM pending CROSS JOIN runs "
                    f"WHERE id = run AND {test} AND leased_until <= ? ORDER BY since LIMIT ?",
                    [*values, now, limit - len(records)],
                )
        pairs = zip(entries_of(records), records, strict=True)
        return [Claim(entry, "", int(str(row[-3])), int(str(row[-2])) + 1, bool(row[-1])) for entry, row in pairs]

    def renew(self, claims: Sequence[Claim], lease: float = LEASE_SECONDS) -> None:
        with self._database.writing():
            until = self._database.now() + lease
            rows = [(until, claim.entry.id, claim.lease) for claim in claims]
            self._database.each("UPDATE pending SET leased_until = ? WHERE run = ? AND lease = ?", rows)

    def release(self, claims: Sequence[Claim]) -> None:
        """Hands them back unchecked, as on shutting down."""
        statement = "UPDATE pending SET lease = NULL, leased_until = 0, tries = tries - 1 WHERE run = ? AND lease = ?"
        with self._database.writing():
            self._database.each(statement, [(claim.entry.id, claim.lease) for claim in claims])

    def save(
        self,
        claim: Claim,
        result: RunResult,
        *,
        texts: Sequence[str] = (),
        again_in: float | None = None,
        alerts: Sequence[outbox.Alert] = (),
        totals: Mapping[counters.Series, float] | None = None,
        unsettled: Collection[str] = (),
    ) -> list[str] | None:
        """All or nothing. Returns the signatures that this run has not had before, or not so severely.

        Returns None, and stores nothing, if another worker has taken the run over or it is gone.

        `texts`: what a quick search is to find besides the run's title, tools and problems, such as its answer.
        `again_in`: it is due again after this many seconds, even if nothing arrives.
        `alerts`: those whose signature is new are queued, unless they are cooling down.
        `totals`: the whole run's. `Store.counters` gets only what they have grown by since its earlier results.
        `unsettled`: signatures that may yet go away. They are stored, and count as new only in a later result.
        """
        database, run, result = self._database, claim.entry.id, self._masked_result(result)
        words = self._words(claim.entry, result, texts)
        statement = "SELECT changes, ended FROM pending JOIN runs ON id = run WHERE run = ? AND lease = ?"
        with database.writing():
            if not (held := database.query(statement, [run, claim.lease])):
                return None
            (changes, ended), now, told = held[0], database.now(), labelling.told_of(database, run)
            new = []
            for problem in (problem for problem in result.problems if problem.signature not in unsettled):
                if (rank := SEVERITIES.index(problem.severity)) < told.severities.get(problem.signature, 99):
                    told.severities[problem.signature] = rank
                    new.append(problem.signature)
            counters.add(database, counters.growth(totals or {}, told.counted))
            news = [replace(one, body=self._redactor.body(one.body)) for one in alerts if one.signature in new]
            outbox.queue(database, run, news, now)
            labelling.put(
                database, run, ended, replace(result, last_seq=claim.entry.last_seq, checked=now), words, told
            )
            self._end_lease(run, has_changed=changes != claim.changes, now=now, again_in=again_in)
            database.bump("changes")
        return new

    def put(self, entry: RunEntry, result: RunResult, *, texts: Sequence[str] = ()) -> bool:
        """A result made with no claim. Nothing is alerted or counted. False if the run has changed or is gone."""
        database, result = self._database, self._masked_result(result)
        words = self._words(entry, result, texts)
        with database.writing():
            if not database.query("SELECT 1 FROM runs WHERE id = ? AND last_seq = ?", [entry.id, entry.last_seq]):
                return False
            now, told = database.now(), labelling.told_of(database, entry.id)
            result = replace(result, last_seq=entry.last_seq, checked=now)
            labelling.put(database, entry.id, entry.ended, result, words, told)
            database.execute("DELETE FROM pending WHERE run = ? AND backlog = 1 AND leased_until <= ?", [entry.id, now])
            database.bump("changes")
        return True

    def _words(self, entry: RunEntry, result: RunResult, texts: Sequence[str]) -> bytes:
        said = [entry.title, *texts, *result.tools, *(problem.message for problem in result.problems)]
        return b"\n".join(dict.fromkeys(fold_all([self._masked(text)[:_WORDS_CHARS] for text in said])))

    def _end_lease(self, run: str, *, has_changed: bool, now: float, again_in: float | None) -> None:
        freed = "UPDATE pending SET lease = NULL, leased_until = 0, tries = 0"
        if has_changed:
            self._database.execute(
                f"{freed}, since = CASE backlog WHEN 0 THEN ? ELSE since END WHERE run = ?", [now, run]
            )
        elif again_in is not None:
            self._database.execute(
                f"{freed}, backlog = 0, since = ?, quiet_from = 0 WHERE run = ?", [now + again_in, run]
            )
        else:
            self._database.execute("DELETE FROM pending WHERE run = ?", [run])

    def _masked_result(self, result: RunResult) -> RunResult:
        def masked(text: str) -> str:
            return self._masked(text).replace("\0", "\ufffd")[:_MESSAGE_CHARS]

        problems = [replace(p, message=masked(p.message), tool=p.tool and masked(p.tool)) for p in result.problems]
        problems.sort(key=lambda problem: SEVERITIES.index(problem.severity))
        names = {field: tuple(map(masked, getattr(result, field))) for field in ("tools", "models", "crashes")}
        return replace(result, problems=tuple(problems), **names)

    def recheck(self, selection: Selection | None = None, *, unless: str | None = None) -> int:
        """Puts these runs in the backlog, the latest first, and returns how many. `text` and `limit` do not apply.

        `unless`: a fingerprint. Runs that were checked with it are left out.
        """
        self._sort(None)
        conditions = self._conditions(replace(selection or Selection(), inactive_too=False))
        if unless is not None:
            conditions["NOT EXISTS (SELECT 1 FROM results WHERE run = runs.id AND fingerprint = ?)"] = unless
        statement = (
            f"INSERT INTO pending (run, backlog, since, quiet_from) SELECT id, 1, -ended, 0 FROM runs "
            f"WHERE {where(conditions)} ON CONFLICT (run) DO UPDATE SET changes = pending.changes + 1, "
            "since = CASE WHEN pending.since > ? THEN ? ELSE pending.since END"
        )
        with self._database.writing():
            return self._database.execute(statement, [*conditions.values(), *[self._database.now()] * 2])

    def lag(self, quiet: float = QUIET_SECONDS) -> Lag:
        """It sorts nothing, so it also tells when no worker is running."""
        database = self._database

        def count(rows: str, values: Sequence[object] = ()) -> int:
            return int(database.value(f"SELECT count(*) FROM (SELECT 1 FROM {rows} LIMIT {MAX_COUNT}) AS few", values))

        with database.reading():
            now, done = database.now(), [database.counter("sorted")]
            moments = _moments(now, quiet)
            first = database.query(
                f"SELECT since, quiet_from FROM pending WHERE {_DUE} ORDER BY since LIMIT 1", moments
            )
            became_due = [max(since, min(last, since + RESTLESS_SECONDS) + quiet) for since, last in first]
            received = database.value("SELECT received FROM events WHERE seq > ? ORDER BY seq LIMIT 1", done)
            return Lag(
                due=count(f"pending WHERE {_DUE}", moments),
                oldest=max(now - min(became_due, default=now), 0.0),
                backlog=count("pending WHERE backlog = 1"),
                unsorted=count("events WHERE seq > ?", done),
                oldest_unsorted=max(now - (received or now), 0.0),
            )


def _moments(now: float, quiet: float) -> list[float]:
    return [now, now - quiet, now - quiet - RESTLESS_SECONDS]
