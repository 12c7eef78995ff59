"""Writing and reading the rows of events and pieces. Call these inside a transaction."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from unsilent.model import Event
from unsilent.store.packing import Piece, Row, inflated, packed_ids, unpack, unpacked_ids

_PIECES_KEPT = 4096
_IS_STORED = "SELECT 1 FROM events WHERE uid = ?"
COLUMNS = "seq, origin, received, skeleton, pieces"


class Stored(Struct, eq=False):
    seq: int
    origin: str
    received: float
    event: Event


def insert(connection: sqlite3.Connection, rows: Sequence[Row], origin: str, epoch: object) -> int:
    """Returns how many were new."""
    now = time.time()
    values = [
        (
            row.uid,
            origin,
            now,
            packed_ids([piece.id if piece.epoch is epoch else _keep(connection, piece, epoch) for piece in row.pieces]),
            row.skeleton,
        )
        for row in _not_stored(connection, rows, epoch)
    ]
    statement = "INSERT OR IGNORE INTO events (uid, origin, received, pieces, skeleton) VALUES (?, ?, ?, ?, ?)"
    return connection.executemany(statement, values).rowcount


def _not_stored(connection: sqlite3.Connection, rows: Sequence[Row], epoch: object) -> Iterator[Row]:
    """The pieces of a row that is ignored would belong to no run, and so could never be removed."""
    seen = set()
    for row in rows:
        adds_pieces = any(piece.epoch is not epoch for piece in row.pieces)
        if not adds_pieces or not (row.uid in seen or connection.execute(_IS_STORED, (row.uid,)).fetchone()):
            seen.add(row.uid)
            yield row


def _keep(connection: sqlite3.Connection, piece: Piece, epoch: object) -> int:
    added = connection.execute("INSERT OR IGNORE INTO pieces (digest, data) VALUES (?, ?)", (piece.digest, piece.data))
    if added.rowcount and added.lastrowid:
        piece.id = added.lastrowid
    else:
        piece.id = connection.execute("SELECT id FROM pieces WHERE digest = ?", (piece.digest,)).fetchone()[0]
    piece.epoch = epoch
    return piece.id


def read(connection: sqlite3.Connection, query: str, values: Iterable[object]) -> Iterator[Stored]:
    """`query` selects `COLUMNS`. A damaged row comes back as an event that says so."""

    @lru_cache(_PIECES_KEPT)
    def piece(number: int) -> bytes:
        row = connection.execute("SELECT data FROM pieces WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise ValueError("a piece is missing")
        return inflated(row[0])

    for seq, origin, received, skeleton, pieces in connection.execute(query, tuple(values)).fetchall():
        try:
            event = unpack(skeleton, pieces, piece)
        except ValueError:
            event = Event({"kind": "lost", "id": f"damaged-{seq}", "name": "its row in the store is damaged"})
        yield Stored(seq, origin, received, event)


def of_run(connection: sqlite3.Connection, run: str, *, lent_too: bool = True) -> list[Stored]:
    query = f"SELECT {COLUMNS} FROM members JOIN events USING (seq) WHERE run = ? AND lent <= ? ORDER BY seq"
    return list(read(connection, query, (run, lent_too)))


def sweep(connection: sqlite3.Connection, candidates: set[int]) -> None:
    """Delete those of these pieces that no event refers to."""
    for (ids,) in connection.execute("SELECT pieces FROM events"):
        candidates.difference_update(unpacked_ids(ids))
        if not candidates:
            return
    connection.executemany("DELETE FROM pieces WHERE id = ?", ((number,) for number in candidates))
