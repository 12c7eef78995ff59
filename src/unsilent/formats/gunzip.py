"""gzip, including files whose writer was stopped."""

import zlib

from unsilent.model import UnreadableInput

MAX_BYTES = 256 * 2**20
_MAGIC = b"\x1f\x8b"
# Small, so that one piece cannot swell far past the limit.
_PIECE_BYTES = 8192


def is_gzip(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def gunzip(data: bytes, max_bytes: int = MAX_BYTES) -> tuple[bytes, str | None]:
    """What can be unpacked from all members, and what went wrong if that is not everything."""
    pieces: list[bytes] = []
    size = position = 0
    piece_bytes = _PIECE_BYTES
    member = zlib.decompressobj(wbits=31)
    while position < len(data):
        if member.eof:
            if not data.startswith(_MAGIC, position) and not data[position:].strip(b"\0\r\n"):
                break
            member = zlib.decompressobj(wbits=31)
        packed = data[position : position + piece_bytes]
        before = member.copy() if piece_bytes > 1 else member
        try:
            pieces.append(member.decompress(packed))
        except zlib.error:
            if piece_bytes == 1:
                return b"".join(pieces), f"the gzip data is damaged near byte {position:,}; what came before was read"
            # zlib gives nothing from a piece with an error in it, so go through that piece a byte at a time.
            member, piece_bytes = before, 1
            continue
        position += len(packed) - len(member.unused_data)
        size += len(pieces[-1])
        if size > max_bytes:
            raise UnreadableInput(
                f"it unpacks to more than {max_bytes / 2**20:g} MiB, the limit for gzip; unpack or split it"
            )
    problem = None if member.eof else f"the gzip data ends early, at byte {len(data):,}; what came before was read"
    return b"".join(pieces), problem
