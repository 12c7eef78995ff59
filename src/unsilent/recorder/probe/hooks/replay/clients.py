"""The HTTP clients, answered by the replay at the point where they would use the network."""

from __future__ import annotations

import sys
from functools import partial
from io import BytesIO

from ...patching import when_imported
from ..http import outgoing
from ..http.bodies import Body
from . import asking, functions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def install() -> None:
    for name in ("httpx", "httpx2"):
        when_imported(name, _httpx)
    when_imported("aiohttp", _aiohttp)


def beneath(owner: object, name: str) -> Any:
    return _requests_send if (getattr(owner, "__name__", ""), name) == ("HTTPAdapter", "send") else None


def _exchange(
    method: str, url: object, headers: Any, body: bytes, refusal: Callable[[str], Exception]
) -> tuple[int, dict[str, str], bytes]:
    """No header leaves the process, so neither does a key."""
    body = Body("request", headers.get("content-encoding")).add(body)
    answer = asking.ask(kind="http", method=method, url=str(url), body=body.decode("latin-1"))
    if "refused" in answer:
        raise refusal(answer["refused"])
    functions.arm_watched(answer.get("watched", ()))
    return answer["status"], answer["headers"], answer["body"].encode("latin-1")


def _httpx(httpx: Any) -> None:
    def respond(request: Any, body: bytes) -> Any:
        status, headers, content = _exchange(request.method, request.url, request.headers, body, httpx.ConnectError)
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(content))

    def handle_request(_transport: Any, request: Any) -> Any:
        return respond(request, b"".join(request.stream))

    async def handle_async_request(_transport: Any, request: Any) -> Any:
        return respond(request, b"".join([chunk async for chunk in request.stream]))

    httpx.HTTPTransport.handle_request = handle_request
    httpx.AsyncHTTPTransport.handle_async_request = handle_async_request


def _requests_send(adapter: Any, request: Any, *_args: Any, **_kwargs: Any) -> Any:
    if (body := outgoing.bytes_in(request.body)) is None:
        body = b"".join(outgoing.bytes_in(chunk) or b"" for chunk in request.body)
    refusal = sys.modules["requests.exceptions"].ConnectionError
    status, headers, content = _exchange(request.method, request.url, request.headers, body, refusal)
    raw = sys.modules["urllib3"].HTTPResponse(BytesIO(content), headers, status, preload_content=False)
    return adapter.build_response(request, raw)


def _aiohttp(aiohttp: Any) -> None:
    """Its responses are parsed from a connection, so it gets one end of a pair, and a thread has the other."""
    import asyncio
    import socket
    import threading

    async def _create_connection(connector: Any, request: Any, *_args: Any, **_kwargs: Any) -> Any:
        theirs, ours = socket.socketpair()
        threading.Thread(target=partial(_serve, ours, request.method, request.url), daemon=True).start()
        return (await asyncio.get_running_loop().create_connection(connector._factory, sock=theirs))[1]

    aiohttp.TCPConnector._create_connection = _create_connection


def _serve(connection: Any, method: str, url: object) -> None:
    from http.client import parse_headers

    try:
        with connection, connection.makefile("rb") as incoming:
            if not incoming.readline():
                return
            given = parse_headers(incoming)
            body = incoming.read(int(given.get("content-length", 0)))
            while "chunked" in given.get("transfer-encoding", ""):
                size = int(incoming.readline(), 16)
                body += incoming.read(size + 2)[:size]
                if not size:
                    break
            status, headers, content = _exchange(method, url, given, body, ConnectionError)
            fields = {**headers, "content-length": len(content), "connection": "close"}
            lines = [f"HTTP/1.1 {status} Frozen", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
            connection.sendall("\r\n".join(lines).encode() + content)
    except (OSError, ValueError):  # the client finds the connection closed
        pass
