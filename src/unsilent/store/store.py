"""One store, for any number of processes."""

import os
from collections.abc import Sequence

from unsilent.formats.events import read_events, recording_of
from unsilent.model import Event, Recording, Settings
from unsilent.model.sheets import Sheet
from unsilent.store import pruning, removing, rows
from unsilent.store.catalogue import Catalogue
from unsilent.store.checks import Checks
from unsilent.store.counters import Counters
from unsilent.store.database import Database
from unsilent.store.entries import RUN_COLUMNS, RunEntry, Selection, entries_of, mentions
from unsilent.store.errors import StoreError
from unsilent.store.listing import Listing
from unsilent.store.location import Location, Named
from unsilent.store.opening import located, open_database
from unsilent.store.outbox import Outbox
from unsilent.store.overview import Overview
from unsilent.store.packing import Packer, Row
from unsilent.store.part import Part, where
from unsilent.store.pruning import Pruned
from unsilent.store.sheets import SheetEntry, Sheets, StoredSheet
from unsilent.store.tokens import Tokens
from unsilent.text.redaction import Redactor
from unsilent.text.redaction.variables import credentials_in

MIN_PREFIX = 4


def open_store(folder: Named, settings: Settings, create: bool = True, *, project: str | None = None) -> "Store":
    """A folder, a postgresql:// URL or another store's `location`. By default `UNSILENT_STORE`, or the nearest one.

    With `create`, it can be written to. Without, it must exist, and a read-only one is read from a copy.
    Each `project` is a store of its own. By default it is `UNSILENT_PROJECT`, or else `default`.
    """
    location = located(folder, project)
    database = open_database(location, create)
    try:
        with database.using("open"):
            if database.is_shared and database.counter("filling"):
                raise StoreError(f"a store is being copied into {location}; if that has stopped, run it again")
        return Store(location, settings, database)
    except BaseException:
        database.close()
        raise


class Store(Part):
    """Any thread may use it, one at a time. All that goes in is masked. Every method may raise `StoreError`."""

    def __init__(self, location: Location, settings: Settings, database: Database) -> None:
        self.location, self.database = location, database
        """Print `location` to name the store, and pass it to `open_store` to open it again."""
        self.folder = location.folder
        """For files of this machine. With a URL the store is not in it, and it may not exist yet."""
        with database.using("open"):
            self.key = database.secret()
        redactor = Redactor(self.key, settings.redact, known=credentials_in(os.environ, settings.redact))
        shared = database, Catalogue(database), redactor
        super().__init__(*shared)
        self._packer, self._sheets = Packer(self.key, redactor), Sheets(*shared)
        self.listing, self.overview = Listing(*shared), Overview(*shared)
        self.checks, self.outbox, self.counters = Checks(*shared), Outbox(*shared), Counters(*shared)
        self.tokens = Tokens(*shared)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def masked(self, text: str) -> str:
        """As it would be stored."""
        return self._masked(text)

    def search_literally(self) -> None:
        """For readers who lack the key. A masked search would let them guess a secret one character at a time."""
        self._searches_literally = self.listing._searches_literally = True

    def pack(self, event: Event) -> Row:
        with self.database.lock:
            return self._packer.pack(event)

    def add(self, events: Sequence[Event], origin: str) -> int:
        """All or none. Returns how many were not stored already."""
        return self.add_rows([self.pack(event) for event in events], self.masked(origin))

    def add_rows(self, packed: Sequence[Row], masked_origin: str) -> int:
        with self.database.using("write"):
            return self.database.add(packed, self.database.indexable(masked_origin))

    def runs(self, selection: Selection = Selection()) -> list[RunEntry]:  # noqa: B008 - it is frozen
        """The most recent first."""
        conditions = self._conditions(selection)
        limit = "" if selection.limit is None or selection.limit < 0 or selection.text else f"LIMIT {selection.limit:d}"
        order = "ended + 0" if selection.changed_after else "ended"  # few have changed, so that index is the better
        clauses = f"{where(conditions)} ORDER BY {order} DESC, last_seq DESC {limit}"
        entries = self._entries(clauses, list(conditions.values()))
        if not selection.text:
            return entries
        text, found = self._sought(selection.text), list[RunEntry]()
        for entry in entries:
            if len(found) != selection.limit and mentions(read_events(self.events(entry.id))[0], text):
                found.append(entry)
        return found

    def find(self, name: str) -> list[RunEntry]:
        """The run with this id; else those whose id, or the id of one of whose traces, starts so."""
        name = self.database.indexable(name)
        if (exact := self._entries("id = ?", [name])) or len(name) < MIN_PREFIX:
            return exact
        clauses = (
            "id IN (SELECT id FROM runs WHERE id BETWEEN ? AND ? UNION "
            "SELECT run FROM traces WHERE trace BETWEEN ? AND ?) ORDER BY ended + 0 DESC"
        )
        return self._entries(clauses, [name, name + "\U0010ffff"] * 2)

    def newest_seq(self) -> int:
        """For `Selection.changed_after`. No event that is stored later has a lower number."""
        with self.database.using("read"):
            return self.database.settled_seq()

    def sort(self) -> None:
        """Puts every event in its run. Reading runs does so too."""
        self._sort(None)

    def sorted_seq(self) -> int:
        """All events up to this number are in their runs."""
        with self.database.using("read"):
            return self.database.counter("sorted")

    def events(self, run: str) -> list[Event]:
        with self.database.reading():
            return [stored.event for stored in rows.of_run(self.database, self.database.indexable(run))]

    def events_at(self, run: str, places: Sequence[int]) -> dict[int, Event]:
        """Some of `events(run)`, by their places there."""
        database = self.database
        with database.reading():
            members = database.query("SELECT seq FROM members WHERE run = ? ORDER BY seq", [database.indexable(run)])
            wanted = {members[place][0]: place for place in places if 0 <= place < len(members)}
            return {wanted[stored.seq]: stored.event for stored in rows.numbered(database, wanted)}

    def recording(self, run: str) -> Recording:
        return recording_of(f"run {run[:16]}", self.events(run), run)

    def remove(self, runs: Sequence[str], *, scrub: bool = True) -> int:
        """With their results and alerts, and the pieces that no other run shares. It does not update the audit log.

        The sheets about them go too, and it returns how many. Without `scrub` it is quicker: sheets stay, the space
        is used again but not given back, and a log may keep the bytes.
        """
        database, ids = self.database, [self.database.indexable(run) for run in runs]
        with database.using("write"):
            removing.complete_uses(database)
            with database.alone(adding_too=False):
                sheets = self._sheets.remove_about(set(ids)) if scrub else 0
            for start in range(0, len(ids), pruning.RUNS_AT_ONCE):
                pruning.let_writers_in(database, start)
                with database.alone():
                    removing.remove(database, ids[start : start + pruning.RUNS_AT_ONCE])
            if scrub:
                database.scrub()
        return sheets

    def prune(self, *, max_age: float | None = None, max_bytes: int | None = None, up_to: int | None = None) -> Pruned:
        """Removes the oldest runs, but none with an event after `up_to`. `audit.prune` updates the audit log first."""
        up_to = self.newest_seq() if up_to is None else up_to
        self._sort(None)
        with self.database.using("write"):
            return pruning.prune(self.database, up_to, max_age, max_bytes)

    def size(self) -> int:
        """Bytes on disk, without the audit log."""
        with self.database.using("read"):
            return self.database.size()

    def add_sheet(self, sheet: Sheet, data: bytes) -> str:
        """An experiment's result, and its own fields as JSON. Returns its id."""
        return self._sheets.add(sheet, data)

    def sheets(self, limit: int = 50, cursor: str | None = None) -> tuple[list[SheetEntry], str | None]:
        """The latest first; and the cursor of the next page, if there is one. Raises `BadCursor`."""
        return self._sheets.page(limit, cursor)

    def sheet(self, id: str) -> StoredSheet | None:
        return self._sheets.one(id)

    def _entries(self, clauses: str, values: Sequence[object]) -> list[RunEntry]:
        self._sort(None)
        with self.database.using("read"):
            return entries_of(self.database.query(f"SELECT {RUN_COLUMNS} FROM runs WHERE {clauses}", values))
