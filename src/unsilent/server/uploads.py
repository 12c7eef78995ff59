"""A request's body on its way through the gateway."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import StreamReader

from unsilent.recorder.probe.frames import MAX_BODY_BYTES
from unsilent.server.calls import Call

_MOST_AS_BYTES = 2**20
"""aiohttp warns about more."""


class Upload:
    """The call's start is recorded before the upstream has the whole request."""

    def __init__(self, content: StreamReader, call: Call) -> None:
        self._content, self._call = content, call
        self._reading = asyncio.Lock()
        self.held = content.read_nowait()
        """Read from the client, and not yet passed on."""

    @property
    def is_all_here(self) -> bool:
        return self._content.at_eof()

    async def hold_all(self) -> None:
        """Or as much as may be recorded."""
        pieces, size = [self.held], len(self.held)
        while not self.is_all_here and size <= MAX_BODY_BYTES:
            pieces.append(await self._read())
            size += len(pieces[-1])
        self.held = b"".join(pieces)

    def take(self) -> bytes:
        piece, self.held = self.held, b""
        self._call.request.add(piece)
        if self.is_all_here:
            self._call.begin()
        return piece

    def body(self) -> bytes | AsyncIterator[bytes] | None:
        return (self.take() or None) if self.is_all_here and len(self.held) < _MOST_AS_BYTES else self._pieces()

    async def _pieces(self) -> AsyncIterator[bytes]:
        while True:
            is_last = self.is_all_here
            if piece := self.take():
                yield piece
            if is_last:
                return
            self.held = await self._read()

    async def _read(self) -> bytes:
        # After a failure, the task that was sending may not have been cancelled yet.
        async with self._reading:
            return await self._content.readany()
