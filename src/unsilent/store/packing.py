"""An event as a row: masked, with its bodies cut into shared pieces, and compressed. Nothing else makes rows."""

import hashlib
import json
import struct
import sys
from collections.abc import Callable, Iterable

import msgspec
from msgspec import Struct

from unsilent.formats.times import read_time
from unsilent.model import Event
from unsilent.text.jsontext import loads
from unsilent.text.pieces import HOLE, MIN_BODY, filled, split
from unsilent.text.redaction import Redactor

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DIGEST_BYTES = 16
_CACHE_BYTES = 32 << 20
_ENTRY_BYTES = 200
_Skeleton = tuple[bytes, dict[str, list[bytes]]]
"""The head as JSON; and for each body, what stands between its pieces."""
_SKELETON = msgspec.msgpack.Decoder(_Skeleton)


class Piece(Struct, gc=False):
    digest: bytes
    data: bytes
    id: int = 0
    epoch: object = None
    """`id` holds only until something is removed or rolled back."""


class Row(Struct, gc=False):
    uid: bytes
    skeleton: bytes
    pieces: list[Piece]
    times: tuple[object, object] = (None, None)

    def stamp(self) -> float:
        """When it says that it happened, which is the same whenever it is sent."""
        return max(filter(None, map(read_time, self.times)), default=0.0)


class Packer:
    def __init__(self, key: bytes, redactor: Redactor) -> None:
        self._hasher = hashlib.blake2b(key=key, digest_size=_DIGEST_BYTES)
        self._redactor = redactor
        self._compressor = zstd.ZstdCompressor()
        # Agents resend their history, so most pieces have been masked and compressed before.
        self._recent: dict[tuple[bytes, str], Piece] = {}
        self._older: dict[tuple[bytes, str], Piece] = {}
        self._recent_bytes = 0

    def pack(self, event: Event) -> Row:
        head = self._redactor.body(_as_json(event.head))
        pieces: list[Piece] = []
        bodies = {name: self._between(name, body, pieces) for name, body in event.bodies.items()}
        identity = _as_json({**event.head, "line": None}) if "line" in event.head else head
        skeleton = self._compress(msgspec.msgpack.encode((head, bodies)))
        return Row(self._digest(identity), skeleton, pieces, (event.head.get("started"), event.head.get("ended")))

    def _between(self, name: str, body: bytes, pieces: list[Piece]) -> list[bytes]:
        if name == "stream":
            return [self._redactor.stream(body)]
        if len(body) < MIN_BODY:
            return [self._redactor.body(body, name)]
        if known := self._recent.get((body, name)):
            pieces.append(known)
            return [b"", b""]
        rest, parts = split(body)
        between = self._redactor.body(rest, name).split(HOLE) if parts else []
        if len(between) != len(parts) + 1:  # nothing to cut at, or a secret-named field that holds a piece
            between, parts = [b"", b""], [(body, name)]
        pieces += [self._recent.get(part) or self._piece(part) for part in parts]
        return between

    def _piece(self, part: tuple[bytes, str]) -> Piece:
        if (piece := self._older.get(part)) is None:
            masked = self._redactor.body(*part)
            piece = Piece(self._digest(masked), self._compress(masked))
        self._recent_bytes += len(part[0]) + len(piece.data) + _ENTRY_BYTES
        if self._recent_bytes > _CACHE_BYTES:
            self._older, self._recent, self._recent_bytes = self._recent, {}, 0
        self._recent[part] = piece
        return piece

    def _digest(self, data: bytes) -> bytes:
        hasher = self._hasher.copy()
        hasher.update(data)
        return hasher.digest()

    def _compress(self, data: bytes) -> bytes:
        return bytes(self._compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME))


def packed_ids(ids: list[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def unpacked_ids(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 4}I", data)


def unpack(skeleton: bytes, ids: Iterable[int], piece: Callable[[int], bytes]) -> Event:
    """Raises `ValueError` if the row is damaged."""
    try:
        head, bodies = _SKELETON.decode(inflated(skeleton))
        pending = iter(ids)
        whole = {name: filled(parts, [piece(next(pending)) for _ in parts[1:]]) for name, parts in bodies.items()}
    except (msgspec.DecodeError, StopIteration) as error:
        raise ValueError(str(error)) from error
    return Event(loads(head), whole)


def inflated(data: bytes) -> bytes:
    try:
        content: bytes = (decompressor := zstd.ZstdDecompressor()).decompress(data)
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from error
    if not decompressor.eof:
        raise ValueError("the frame is cut short")
    return content


def _as_json(head: object) -> bytes:
    try:
        return msgspec.json.encode(head)
    except (TypeError, ValueError, OverflowError):  # a lone surrogate
        return json.dumps(head, default=str).encode()
