"""One store, for any number of processes."""

import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from unsilent.formats.events import read_events, recording_of
from unsilent.model import Event, Recording, Settings
from unsilent.store import catalogue, rows
from unsilent.store.database import FILE, connect, counter, transaction
from unsilent.store.entries import RunEntry, Selection, mentions
from unsilent.store.errors import NoStore, StoreError, explained
from unsilent.store.location import make_private, store_folder
from unsilent.store.packing import Packer, Row, unpacked_ids
from unsilent.text.redaction import Redactor
from unsilent.text.redaction.variables import credentials_in

MIN_PREFIX = 4
_TAGS = ("user", "session", "request_id", "release")


def open_store(folder: Path | None, settings: Settings, create: bool = True) -> "Store":
    """With `create`, it can be written to. Without, it must exist, and a read-only one is read from a copy."""
    with explained("open", folder or Path(".unsilent")):
        folder = store_folder(folder)
    with explained("open", folder):
        if create:
            make_private(folder, folder / FILE)
        elif not (folder / FILE).exists():
            raise NoStore(f"nothing is recorded in {folder}")
        if os.access(folder, os.W_OK) and os.access(folder / FILE, os.W_OK):
            return Store(folder, settings)
        if create:
            raise StoreError(f"cannot write the store {folder}: it is read-only")
        copy = tempfile.TemporaryDirectory(prefix="unsilent-")
        for path in (folder / FILE, folder / f"{FILE}-wal"):
            if path.exists():
                shutil.copyfile(path, Path(copy.name, path.name))
        return Store(folder, settings, copy)


class Store:
    """Any thread may use it. All that goes in is masked."""

    def __init__(self, folder: Path, settings: Settings, copy: "tempfile.TemporaryDirectory[str] | None" = None):
        self.folder, self._copy = folder, copy
        self._connection = connect(Path(copy.name if copy else folder, FILE))
        self._lock = threading.RLock()
        self.key: bytes = self._connection.execute("SELECT value FROM meta WHERE name = 'key'").fetchone()[0]
        self._redactor = Redactor(self.key, settings.redact, known=credentials_in(os.environ, settings.redact))
        self._packer = Packer(self.key, self._redactor)
        self._removals, self._epoch = -1, object()

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            if self._copy:
                self._copy.cleanup()

    def masked(self, text: str) -> str:
        """As it would be stored."""
        return self._redactor.text(text).encode(errors="replace").decode()

    def pack(self, event: Event) -> Row:
        with self._lock:
            return self._packer.pack(event)

    def add(self, events: Sequence[Event], origin: str) -> int:
        """All or none. Returns how many were not stored already."""
        return self.add_rows([self.pack(event) for event in events], self.masked(origin))

    def add_rows(self, packed: Sequence[Row], masked_origin: str) -> int:
        with self._using("write") as connection:
            try:
                with transaction(connection, writes=True):
                    if (removals := counter(connection, "removals")) != self._removals:
                        self._removals, self._epoch = removals, object()
                    return rows.insert(connection, packed, masked_origin, self._epoch)
            except BaseException:
                self._epoch = object()
                raise

    def runs(self, selection: Selection = Selection()) -> list[RunEntry]:  # noqa: B008 - it is frozen
        """The most recent first."""
        conditions = {f"{tag} = ?": self.masked(value) for tag in _TAGS if (value := getattr(selection, tag))}
        given: dict[str, object] = {
            "id = ?": selection.id,
            "origin = ?": selection.origin and self.masked(selection.origin),
            "ended >= ?": selection.since,
            "started < ?": selection.until,
            "last_seq > ?": selection.changed_after or None,
            "active >= ?": not selection.inactive_too,
            **conditions,
        }
        given = {condition: value for condition, value in given.items() if value is not None}
        limit = -1 if selection.limit is None or selection.text else selection.limit
        query = f"SELECT * FROM runs WHERE {' AND '.join(given)} ORDER BY ended DESC, last_seq DESC LIMIT ?"
        entries = self._entries(query, [*given.values(), limit])
        if not selection.text:
            return entries
        text, found = self.masked(selection.text), list[RunEntry]()
        for entry in entries:
            if len(found) != selection.limit and mentions(read_events(self.events(entry.id))[0], text):
                found.append(entry)
        return found

    def find(self, name: str) -> list[RunEntry]:
        """The run with this id; else those whose id, or the id of one of whose traces, starts so."""
        name = name.encode(errors="replace").decode()
        if (exact := self._entries("SELECT * FROM runs WHERE id = ?", [name])) or len(name) < MIN_PREFIX:
            return exact
        query = (
            "SELECT * FROM runs WHERE id BETWEEN ?1 AND ?2 "
            "OR id IN (SELECT run FROM traces WHERE trace BETWEEN ?1 AND ?2) ORDER BY ended DESC"
        )
        return self._entries(query, [name, name + "\U0010ffff"])

    def newest_seq(self) -> int:
        """For `Selection.changed_after`."""
        with self._using("read") as connection:
            return int(connection.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def events(self, run: str) -> list[Event]:
        with self._using("read") as connection, transaction(connection, writes=False):
            return [stored.event for stored in rows.of_run(connection, run)]

    def recording(self, run: str) -> Recording:
        return recording_of(f"run {run[:16]}", self.events(run), run)

    def remove(self, runs: Sequence[str]) -> None:
        """Their bytes are overwritten, except for the pieces that other runs share."""
        if self._copy:
            raise StoreError(f"cannot write the store {self.folder}: it is read-only")
        with self._using("write") as connection:
            with transaction(connection, writes=True):
                query = "SELECT seq FROM members WHERE run = ?"
                events = {seq for run in runs for (seq,) in connection.execute(query, (run,))}
                catalogue.forget(connection, runs)
                unused = "seq = ?1 AND NOT EXISTS (SELECT 1 FROM members WHERE seq = ?1)"
                pieces: set[int] = set()
                for seq in events:
                    for (ids,) in connection.execute(f"SELECT pieces FROM events WHERE {unused}", (seq,)).fetchall():
                        pieces.update(unpacked_ids(ids))
                        connection.execute("DELETE FROM events WHERE seq = ?", (seq,))
                rows.sweep(connection, pieces)
                connection.execute("UPDATE meta SET value = value + 1 WHERE name = 'removals'")
            connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def _entries(self, query: str, values: Sequence[object]) -> list[RunEntry]:
        with self._using("read") as connection:
            catalogue.bring_up_to_date(connection)
            found = connection.execute(query, values).fetchall()
        named = [dict(zip(RunEntry.__struct_fields__, row, strict=True)) for row in found]
        return msgspec.convert(named, list[RunEntry], strict=False)

    @contextmanager
    def _using(self, doing: str) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(doing, self.folder):
            yield self._connection
