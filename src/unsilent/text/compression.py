"""Content encodings, undone within a limit."""

import sys
import zlib
from collections.abc import Callable
from importlib import import_module
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PIECE_BYTES = 65536


class TooLarge(ValueError):
    pass


class UnknownEncoding(ValueError):
    pass


class _Brotli:
    """With the interface of the others. Few clients ask for it, so it is no dependency."""

    unused_data = b""

    def __init__(self) -> None:
        try:
            self._module = import_module("brotli")
            self._state = self._module.Decompressor()
            self._state.can_accept_more_data()  # older releases cannot limit their output
        except (ImportError, AttributeError):
            raise UnknownEncoding("Brotli needs `pip install 'brotli>=1.2'`") from None

    @property
    def eof(self) -> bool:
        return bool(self._state.is_finished())

    def decompress(self, data: bytes, most: int) -> bytes:
        try:
            return bytes(self._state.process(data, output_buffer_limit=most))
        except self._module.error:
            raise ValueError("the body is not valid br") from None


def decoded(data: bytes, encoding: str, limit: int) -> tuple[bytes, bool]:
    """The content, and whether it is whole: a stream that was cut gives its start. Raises `ValueError`."""
    is_whole = True
    for name in reversed(encoding.lower().replace(",", " ").split()):
        if name != "identity" and data:
            try:
                data, has_end = _unpacked(data, _unpacker(name, data), limit)
            except (zlib.error, zstd.ZstdError):
                raise ValueError(f"the body is not valid {name}") from None
            is_whole &= has_end
    return data, is_whole


def _unpacker(name: str, data: bytes) -> Callable[[], Any]:
    if name in ("gzip", "x-gzip"):
        return lambda: zlib.decompressobj(31)
    if name == "deflate":  # with or without its header
        return lambda: zlib.decompressobj(15 if data[0] & 15 == 8 else -15)
    if name == "zstd":
        return zstd.ZstdDecompressor
    if name == "br":
        return _Brotli
    raise UnknownEncoding(f"the content encoding {name[:20]!r} is not supported; expected gzip, deflate, zstd or br")


def _unpacked(data: bytes, new_member: Callable[[], Any], limit: int) -> tuple[bytes, bool]:
    """In pieces, because each member's end copies all the input that is left."""
    content, position, member = bytearray(), 0, new_member()
    while position < len(data):
        if member.eof:
            member = new_member()
        piece = data[position : position + _PIECE_BYTES]
        content += member.decompress(piece, limit + 1 - len(content))
        if len(content) > limit:
            raise TooLarge(f"the body unpacks to more than {limit / 2**20:g} MiB")
        position += len(piece) - len(member.unused_data)
    return bytes(content), member.eof
