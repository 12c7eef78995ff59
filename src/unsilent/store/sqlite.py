"""The local store: one SQLite file."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from pathlib import Path

from unsilent.store.database import BUSY_SECONDS, Database, Record
from unsilent.store.errors import NoStore, StoreError, explained
from unsilent.store.location import make_private
from unsilent.store.packing import Piece, Row, packed_ids
from unsilent.store.sqlite_schema import prepare

FILE = "store.db"
_MARKS_AT_ONCE, _ROWS_AT_ONCE = 500, 100
_PAGES_AT_ONCE = 10_000
_CHECKPOINT_SECONDS = 2


class SQLite(Database):
    def __init__(self, folder: Path, create: bool) -> None:
        """With `create`, it can be written to. Without, it must exist, and a read-only one is read from a copy."""
        super().__init__()
        self.place, self.path = str(folder), folder / FILE
        self._copy: tempfile.TemporaryDirectory[str] | None = None
        self._removals, self._epoch = -1, object()
        with explained("open", folder):
            if create:
                make_private(folder, self.path)
            elif not self.path.exists():
                raise NoStore(f"nothing is recorded in {folder}")
            if not (os.access(folder, os.W_OK) and os.access(self.path, os.W_OK)):
                if create:
                    raise StoreError(f"cannot write the store {folder}: it is read-only")
                self._work_on_a_copy()
            self.connection = _connect(self.path)

    def _work_on_a_copy(self) -> None:
        self._copy = tempfile.TemporaryDirectory(prefix="unsilent-")
        for path in (self.path, self.path.with_name(f"{FILE}-wal")):
            if path.exists():
                shutil.copyfile(path, Path(self._copy.name, path.name))
        self.path = Path(self._copy.name, FILE)

    @contextmanager
    def using(self, doing: str) -> Iterator[None]:
        with self.lock, explained(doing, self.place):
            yield

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[None]:
        """A writer takes the lock at the start: SQLite does not wait for one that is asked for later."""
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        try:
            yield
            self.connection.execute("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.connection.execute("ROLLBACK")

    def alone(self, *, adding_too: bool = True) -> AbstractContextManager[None]:
        if self._copy:
            raise StoreError(f"cannot write the store {self.place}: it is read-only")
        return self.transaction(writes=True)

    def turn_to_sort(self, *, wait: bool) -> AbstractContextManager[bool]:
        """The only lock would hold up the writers. So processes may sort side by side, and the quickest counts."""
        return nullcontext(True)

    def query(self, statement: str, values: Sequence[object] = ()) -> list[Record]:
        return self.connection.execute(statement, values).fetchall()

    def execute(self, statement: str, values: Sequence[object] = ()) -> int:
        return self.connection.execute(statement, values).rowcount

    def each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(statement, rows)

    def among(self, statement: str, values: Collection[object]) -> list[Record]:
        listed = list(values)
        parts = (listed[start : start + _MARKS_AT_ONCE] for start in range(0, len(listed), _MARKS_AT_ONCE))
        return [row for part in parts for row in self.query(statement.replace("?", ",".join("?" * len(part))), part)]

    def secret(self) -> bytes:
        return bytes(self.value("SELECT value FROM meta WHERE name = 'key'"))

    def now(self) -> float:
        return time.time()

    def add(self, rows: Sequence[Row], origin: str) -> int:
        try:
            with self.transaction(writes=True):
                if (removals := self.counter("removals")) != self._removals:
                    self._removals, self._epoch = removals, object()
                return self._insert(rows, origin)
        except BaseException:
            self._epoch = object()
            raise

    def _insert(self, rows: Sequence[Row], origin: str) -> int:
        """With few statements, since at each one the threads of a busy server take turns."""
        # The pieces of a row that is stored already would belong to no run, and so could never be removed.
        seen = {uid for (uid,) in self.among("SELECT uid FROM events WHERE uid IN (?)", [row.uid for row in rows])}
        new = []
        for row in rows:
            if row.uid not in seen:
                seen.add(row.uid)
                new.append(row)
        self._keep([piece for row in new for piece in row.pieces if piece.epoch is not self._epoch])
        now = time.time()
        events = [(row.uid, origin, now, packed_ids([piece.id for piece in row.pieces]), row.skeleton) for row in new]
        self._append("events (uid, origin, received, pieces, skeleton)", events)
        return len(events)

    def _keep(self, pieces: list[Piece]) -> None:
        """Gives each its id."""
        data = {piece.digest: piece.data for piece in pieces}
        ids: dict[bytes, int] = dict(self.among("SELECT digest, id FROM pieces WHERE digest IN (?)", data))
        if missing := [digest for digest in data if digest not in ids]:
            ids.update(zip(missing, count((self.value("SELECT max(id) FROM pieces") or 0) + 1)))
            self._append("pieces", [(ids[digest], digest, data[digest]) for digest in missing])
        for piece in pieces:
            piece.id, piece.epoch = ids[piece.digest], self._epoch

    def _append(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            marks = ",".join([f"({','.join('?' * len(part[0]))})"] * len(part))
            self.execute(f"INSERT INTO {table} VALUES {marks}", [value for row in part for value in row])

    def scrub(self) -> None:
        """Both steps keep writers out. So one goes in parts, and the other does not wait long for a reader."""
        for _ in range(0, self.value("PRAGMA freelist_count"), _PAGES_AT_ONCE):
            self.connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
        try:
            self.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_SECONDS * 1000}")
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")

    def size(self) -> int:
        pages = "(page_count - freelist_count) * page_size"
        return int(self.value(f"SELECT {pages} FROM pragma_page_count, pragma_freelist_count, pragma_page_size"))

    def close(self) -> None:
        with self.lock:
            self.connection.close()
            if self._copy:
                self._copy.cleanup()


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        prepare(connection, path)
        # With a write-ahead log, only a power cut can lose a commit, and nothing corrupts the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection
