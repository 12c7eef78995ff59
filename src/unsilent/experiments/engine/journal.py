"""Which trials of an unfinished experiment are in the store already. It holds digests and ids, and no text."""

import hashlib
import os
import sqlite3
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

KEPT_SECONDS = 24 * 3600
"""After that, the endpoint or the program may well have changed."""
_SEED = "seed"


def digest(*parts: str | bytes) -> str:
    joined = b"\0".join(part if isinstance(part, bytes) else part.encode(errors="surrogatepass") for part in parts)
    return hashlib.sha256(joined).hexdigest()[:32]


class Journal:
    """Its file stays locked until the process ends, however it ends, so that two experiments never share one."""

    def __init__(self, store: Path, identity: str, *, fresh: bool) -> None:
        (folder := store / "unfinished").mkdir(mode=0o700, exist_ok=True)
        paths = (folder / f"{identity}-{slot}.db" for slot in count())
        self._path, connection = next((path, locked) for path in paths if (locked := _locked(path)))
        self._connection = connection
        connection.execute("DELETE FROM trials WHERE ? OR at < ?", (fresh, time.time() - KEPT_SECONDS))
        self._runs: dict[str, str] = dict(connection.execute("SELECT key, run FROM trials"))
        self._used = {_SEED}
        self.note(_SEED, self._runs.get(_SEED) or os.urandom(8).hex())
        self.seed = int(self._runs[_SEED], 16)

    def run_of(self, key: str) -> str | None:
        self._used.add(key)
        return self._runs.get(key)

    def note(self, key: str, run: str) -> None:
        self._runs[key] = run
        self._connection.execute("INSERT OR REPLACE INTO trials VALUES (?, ?, ?)", (key, run, time.time()))

    def close(self, *, is_finished: bool) -> None:
        """Trials that were never asked for belong to another unfinished experiment of the same name."""
        left = self._runs.keys() - (self._used if is_finished else {_SEED})
        if is_finished and left:
            self._connection.executemany("DELETE FROM trials WHERE key = ?", [(key,) for key in self._used - {_SEED}])
        self._connection.close()
        if not left:
            with suppress(OSError):  # another experiment has just opened it
                self._path.unlink()


def _locked(path: Path) -> sqlite3.Connection | None:
    connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS trials (key TEXT PRIMARY KEY, run TEXT NOT NULL, at REAL NOT NULL); COMMIT"
        )
    except sqlite3.Error as error:
        connection.close()
        # A power cut can damage the file, and then the next slot serves as well.
        if isinstance(error, sqlite3.OperationalError) and "locked" not in str(error):
            raise
        return None
    return connection
