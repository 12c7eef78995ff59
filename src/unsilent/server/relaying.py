"""A response on its way through the gateway."""

import asyncio
import socket
import struct
import sys

from aiohttp import ClientError, ClientResponse, HttpVersion11, StreamReader, web
from aiohttp.http import HttpProcessingError

from unsilent.recorder.probe.usage import UsageFilter
from unsilent.server.calls import Call
from unsilent.server.errors import described
from unsilent.server.headers import end_to_end

UPSTREAM_ERRORS = (ClientError, HttpProcessingError, OSError, asyncio.TimeoutError)
_ADDED_BY_AIOHTTP = ("Content-Type", "Date", "Server")
_NO_LINGER = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)


class _Relayed(web.StreamResponse):
    def __init__(self, answer: ClientResponse) -> None:
        reason = answer.reason if (answer.reason or "").isprintable() else None
        super().__init__(status=answer.status, reason=reason, headers=end_to_end(answer.raw_headers))
        self.absent = [name for name in _ADDED_BY_AIOHTTP if name not in self.headers]


async def remove_added_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name in response.absent if isinstance(response, _Relayed) else ():
        response.headers.popall(name, None)


async def relay(request: web.Request, answer: ClientResponse, call: Call, *, hide_usage: bool) -> web.StreamResponse:
    """Each piece is passed on as it comes."""
    response = _Relayed(answer)
    call.responded(answer.status, answer.headers)
    hiding = UsageFilter() if hide_usage and answer.status == 200 and not _is_encoded(answer) else None
    if hiding:
        response.headers.popall("Content-Length", None)
    failure = None
    try:
        await response.prepare(request)
        while not (failure or answer.content.at_eof()):
            piece, failure = await _next_piece(answer.content)
            call.received(piece)
            if passed := hiding.feed(piece) if hiding else piece:
                await response.write(passed)
        if hiding and (rest := hiding.end()):
            await response.write(rest)
        if not failure:
            await response.write_eof()
    except ConnectionError:
        call.end("disconnected")
        return response
    if failure:
        _break_off(request)
    call.end("cut" if failure else None, described(failure) if failure else None)
    return response


async def _next_piece(content: StreamReader) -> tuple[bytes, Exception | None]:
    try:
        return await content.readany(), None
    except UPSTREAM_ERRORS as error:
        # aiohttp has no public way to what arrived before the break.
        return b"".join(getattr(content, "_buffer", ())), error


def _is_encoded(answer: ClientResponse) -> bool:
    return answer.headers.get("Content-Encoding", "identity").lower() != "identity"


def _break_off(request: web.Request) -> None:
    """Closed without the body's end, so that the client sees what it would have seen without us."""
    if transport := request.transport:
        if request.version < HttpVersion11:  # there, only a reset is not an end
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
        transport.close()
