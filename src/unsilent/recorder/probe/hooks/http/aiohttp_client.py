"""`aiohttp`. One call of a session may be several requests; each asks the connector for a connection."""

from __future__ import annotations

from contextvars import ContextVar
from functools import partial

from ...patching import wrap
from ...safety import guard
from . import aiohttp_reader, outgoing, timeouts
from .tees import AsyncChunks, Reading, Uploading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .exchange import Exchange


class _Call:
    def __init__(self) -> None:
        self.decodes = True
        self.timeout: float | None = None
        self.awaiting: Exchange | None = None
        """The request that has no response yet."""
        self.is_connected = False
        self.replaced: tuple[Any, bytes] | None = None
        """Our payload, which a redirect sends again, and the program's own body."""

    def end(self, error: BaseException | None) -> None:
        exchange, self.awaiting = self.awaiting, None
        if exchange:
            exchange.fail(error or ConnectionError("the request got no response, and aiohttp sent it again"))


_call: ContextVar[_Call | None] = ContextVar("unsilent.aiohttp", default=None)


def install(aiohttp: ModuleType) -> None:
    wrap(aiohttp.ClientSession, "_request", _requesting)
    wrap(aiohttp.BaseConnector, "connect", partial(_connecting, aiohttp))
    wrap(aiohttp.ClientResponse, "start", _starting)


def _requesting(original: Any) -> Any:
    async def _request(session: Any, *args: Any, **kwargs: Any) -> Any:
        call, previous, is_dropped = _Call(), _call.get(), False
        decodes = kwargs.get("auto_decompress")
        call.decodes = getattr(session, "_auto_decompress", True) if decodes is None else decodes
        with guard("reading an HTTP request"):
            call.timeout = timeouts.of_aiohttp(session, kwargs)
        _call.set(call)
        try:
            return await original(session, *args, **kwargs)
        except BaseException as error:
            is_dropped = isinstance(error, GeneratorExit)  # and so closed in somebody else's context
            call.end(error)
            raise
        finally:
            call.end(None)
            call.replaced = None
            if not is_dropped:
                _call.set(previous)

    return _request


def _connecting(aiohttp: Any, original: Any) -> Any:
    async def connect(connector: Any, req: Any, *args: Any, **kwargs: Any) -> Any:
        if (call := _call.get()) is None:
            return await original(connector, req, *args, **kwargs)
        call.end(None)
        call.is_connected = False
        _start(aiohttp, call, req)
        connection = await original(connector, req, *args, **kwargs)
        call.is_connected = True  # a response before now was a proxy's
        return connection

    return connect


def _start(aiohttp: Any, call: _Call, request: Any) -> None:
    seen = body = None
    with guard("reading an HTTP request"):
        payload = request.body
        is_ours = call.replaced and call.replaced[0] is payload
        body = call.replaced[1] if call.replaced and is_ours else outgoing.bytes_in(getattr(payload, "_value", payload))
        seen = request.method, str(request.url), body, partial(_header, request), call.timeout
    exchange = call.awaiting = outgoing.start("aiohttp", *seen) if seen else None
    with guard("reading an HTTP request"):
        if exchange and exchange.asks_usage and exchange.sent and body:
            ours = aiohttp.BytesPayload(exchange.sent, content_type=payload.content_type)
            vars(request)["_body" if "_body" in vars(request) else "body"] = ours
            outgoing.fit_headers(request.headers, exchange.sent)
            call.replaced = ours, body
        elif exchange and exchange.upload and getattr(payload, "_iter", None) is not None:
            payload._iter = AsyncChunks(payload._iter, Uploading(exchange))
        elif exchange and exchange.upload:
            exchange.miss_upload()


def _header(request: Any, name: str) -> Any:
    """With `compress`, the header is there already and the body is still plain."""
    return None if name == "content-encoding" and request.compress else request.headers.get(name)


def _starting(original: Any) -> Any:
    async def start(response: Any, *args: Any, **kwargs: Any) -> Any:
        result = await original(response, *args, **kwargs)
        if (call := _call.get()) and call.is_connected and (exchange := call.awaiting):
            call.awaiting = None
            with guard("reading an HTTP response"):
                exchange.responded(response.status, response.headers.items(), decoded=call.decodes)
                if not exchange.ended:
                    aiohttp_reader.watch(response.content, Reading(exchange))
        return result

    return start
