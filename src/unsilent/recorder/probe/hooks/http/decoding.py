"""Undo a content encoding. A client that asked for Brotli or Zstandard has imported the library for it."""

from __future__ import annotations

import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ANY_HEADER = zlib.MAX_WBITS | 32


class Decoder:
    """Raises `LookupError` for an encoding that it cannot undo."""

    def __init__(self, encoding: str) -> None:
        self._stages = [_stage(name) for name in reversed(names(encoding))]

    def feed(self, data: bytes) -> bytes:
        for stage in self._stages:
            data = stage(data) if data else data
        return data


def names(encoding: str | None) -> list[str]:
    """Clients pass over a name that they do not know, such as the `utf-8` that some servers send."""
    given = [name.strip() for name in encoding.lower().split(",")] if encoding else []
    return [name for name in given if name in ("gzip", "x-gzip", "deflate", "br", "zstd")]


def _stage(name: str) -> Callable[[bytes], bytes]:
    if name == "br":
        decompressor = _imported("brotli", "brotlicffi").Decompressor()
        return getattr(decompressor, "process", None) or decompressor.decompress  # type: ignore[no-any-return]
    if name == "zstd":
        module = _imported("compression.zstd", "backports.zstd", "zstandard")
        if module.__name__ == "zstandard":
            return _Frames(lambda first: module.ZstdDecompressor().decompressobj()).feed
        return _Frames(lambda first: module.ZstdDecompressor()).feed
    if name == "deflate":  # with a zlib header, as the standard says, or without
        return _Frames(lambda first: zlib.decompressobj(_ANY_HEADER if first & 0x0F == 8 else -zlib.MAX_WBITS)).feed
    return _Frames(lambda first: zlib.decompressobj(_ANY_HEADER)).feed


def _imported(*modules: str) -> Any:
    for name in modules:
        if module := sys.modules.get(name):
            return module
    raise LookupError(modules[-1])


class _Frames:
    """A server may compress each piece of a stream on its own."""

    def __init__(self, start: Callable[[int], Any]) -> None:
        self._start = start
        self._frame: Any = None

    def feed(self, data: bytes) -> bytes:
        parts = []
        while data:
            if self._frame is None or self._frame.eof:
                self._frame = self._start(data[0])
            parts.append(self._frame.decompress(data))
            data = self._frame.unused_data if self._frame.eof else b""
        return b"".join(parts)
