"""What can go wrong with a store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class StoreError(Exception):
    """The store cannot be read or written. The text names it, and the cause."""


class NoStore(StoreError):
    """Nothing has been recorded here."""


class Busy(StoreError):
    """Another process is in the way for now."""


@contextmanager
def explained(doing: str, folder: Path | str) -> Iterator[None]:
    import sqlite3  # slow to import, and a check of a file needs only the errors above

    try:
        yield
    except (sqlite3.Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        if "malformed" in cause or "not a database" in cause:
            cause += "; move the folder aside to start a new one"
        raise StoreError(f"cannot {doing} the store {folder}: {cause}") from error
