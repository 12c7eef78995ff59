"""`httpx` and `httpx2`. The hook sits below redirects and authentication, and above any transport."""

from __future__ import annotations

from functools import partial

from ...patching import wrap
from ...safety import guard
from . import decoding, outgoing, timeouts
from .tees import AsyncTee, Reading, SyncTee, Uploading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .exchange import Exchange


def install(httpx: ModuleType) -> None:
    for client, make, tee, base in (
        (httpx.Client, _sending, SyncTee, httpx.SyncByteStream),
        (httpx.AsyncClient, _sending_async, AsyncTee, httpx.AsyncByteStream),
    ):
        wrap(client, "_send_single_request", partial(make, _Hook(httpx, tee, base)))


def _sending(hook: _Hook, original: Any) -> Any:
    def send(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not (exchange := hook.start(request)):
            return original(client, request, *args, **kwargs)
        with outgoing.sending(exchange, request, hook.changes):
            response = original(client, request, *args, **kwargs)
        hook.watch(response, exchange)
        return response

    return send


def _sending_async(hook: _Hook, original: Any) -> Any:
    async def send(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not (exchange := hook.start(request)):
            return await original(client, request, *args, **kwargs)
        with outgoing.sending(exchange, request, hook.changes):
            response = await original(client, request, *args, **kwargs)
        hook.watch(response, exchange)
        return response

    return send


class _Hook:
    def __init__(self, httpx: Any, tee: type, stream_class: type) -> None:
        self.httpx, self.stream_class = httpx, stream_class
        self.tee = type(tee.__name__, (tee, stream_class), {})

    def start(self, request: Any) -> Exchange | None:
        seen = None
        with guard("reading an HTTP request"):
            body = b"".join(request.stream) if isinstance(request.stream, self.httpx.ByteStream) else None
            headers = {name.lower(): value for name, value in request.headers.raw}
            seen = request.method, str(request.url), body, partial(_header, headers), timeouts.of_httpx(request)
        return outgoing.start(self.httpx.__name__, *seen) if seen else None

    def changes(self, request: Any, exchange: Exchange) -> dict[str, Any]:
        if (body := exchange.sent) is not None:
            headers = outgoing.fit_headers(request.headers.copy(), body)
            return {"stream": self.httpx.ByteStream(body), "_content": body, "headers": headers}
        # httpx must still refuse a sync stream in an async client, and the reverse.
        fits = isinstance(request.stream, self.stream_class)
        return {"stream": self.tee(request.stream, Uploading(exchange))} if fits else {}

    def watch(self, response: Any, exchange: Exchange) -> None:
        with guard("reading an HTTP response"):
            content = vars(response).get("_content")  # a mock or a cache has it already
            headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.headers.raw]
            exchange.responded(response.status_code, headers, decoded=content is not None)
            if content is not None:
                exchange.feed(content)
                exchange.finish()
            elif not exchange.ended:
                response.stream = self.tee(response.stream, _reading(response, exchange))


def _reading(response: Any, exchange: Exchange) -> Reading:
    # Events can be filtered only once decoded, so that is how the program gets them if the server compressed anyway.
    if exchange.asks_usage and exchange.status == 200 and "content-encoding" in response.headers:
        reading = Reading(exchange, decoding.Decoder(response.headers["content-encoding"]))
        del response.headers["content-encoding"]
        return reading
    return Reading(exchange)


def _header(headers: dict[bytes, bytes], name: str) -> str:
    """httpx's own `get` is slow, above all for a header that is not there."""
    return headers.get(name.encode(), b"").decode("latin-1")
