"""The SQLite file: its tables, its version and its transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unsilent.store.errors import StoreError

FILE = "store.db"
BUSY_SECONDS = 30.0
_APPLICATION_ID = 0x756E736C

# Each entry takes a store from the version that is its position to the next. A released one is never edited.
_MIGRATIONS = (
    """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL);
    CREATE TABLE pieces (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, uid BLOB NOT NULL UNIQUE, origin TEXT NOT NULL,
        received REAL NOT NULL, pieces BLOB NOT NULL, skeleton BLOB NOT NULL
    );
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, origin TEXT NOT NULL, name TEXT NOT NULL, question TEXT NOT NULL,
        user TEXT, session TEXT, request_id TEXT, release TEXT, started REAL NOT NULL, ended REAL NOT NULL,
        marked INTEGER NOT NULL, open INTEGER NOT NULL, active INTEGER NOT NULL,
        steps INTEGER NOT NULL, calls INTEGER NOT NULL, failures INTEGER NOT NULL, lost INTEGER NOT NULL,
        events INTEGER NOT NULL, last_seq INTEGER NOT NULL, received REAL NOT NULL
    );
    CREATE INDEX runs_by_end ON runs (ended);
    CREATE INDEX runs_by_origin ON runs (origin, last_seq);
    CREATE TABLE members (
        run TEXT NOT NULL, seq INTEGER NOT NULL, lent INTEGER NOT NULL, PRIMARY KEY (run, seq)
    ) WITHOUT ROWID;
    CREATE INDEX members_by_event ON members (seq);
    CREATE TABLE traces (trace TEXT NOT NULL, run TEXT NOT NULL, PRIMARY KEY (trace, run)) WITHOUT ROWID;
    CREATE INDEX traces_by_run ON traces (run);
    INSERT INTO meta VALUES ('removals', 0), ('sorted', 0)
    """,
)
VERSION = len(_MIGRATIONS)


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _version(connection, path) < VERSION:
            _use_write_ahead_log(connection)
            _migrate(connection, path)
        # With a write-ahead log, only a power cut can lose a commit, and nothing corrupts the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, *, writes: bool) -> Iterator[None]:
    """A writer takes the lock at the start: SQLite does not wait for one that is asked for later."""
    connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def counter(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()[0])


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version, application, tables = connection.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise StoreError(f"{path} is some other program's database")
    if version > VERSION:
        raise StoreError(f"{path} has format {version}, and this unsilent reads up to {VERSION}; upgrade unsilent")
    return int(version)


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Processes that make the change together get "locked" at once, whatever the time-out."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with transaction(connection, writes=True):
        for script in _MIGRATIONS[_version(connection, path) :]:
            for statement in script.split(";"):
                connection.execute(statement)
        connection.execute("INSERT OR IGNORE INTO meta VALUES ('key', ?)", (os.urandom(32),))
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {VERSION}")
