"""`httpx` and `httpx2`. The hook sits below redirects and authentication, and above any transport."""

from __future__ import annotations

from functools import partial

from ...patching import wrap
from ...safety import guard
from . import decoding, outgoing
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
        wrap(client, "_send_single_request", partial(make, _Hook(httpx, type(tee.__name__, (tee, base), {}))))


def _sending(hook: _Hook, original: Any) -> Any:
    def send(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not (exchange := hook.start(request)):
            return original(client, request, *args, **kwargs)
        with outgoing.sending(exchange), _Altered(hook, request, exchange):
            response = original(client, request, *args, **kwargs)
        hook.watch(response, exchange)
        return response

    return send


def _sending_async(hook: _Hook, original: Any) -> Any:
    async def send(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not (exchange := hook.start(request)):
            return await original(client, request, *args, **kwargs)
        with outgoing.sending(exchange), _Altered(hook, request, exchange):
            response = await original(client, request, *args, **kwargs)
        hook.watch(response, exchange)
        return response

    return send


class _Hook:
    def __init__(self, httpx: Any, tee: type) -> None:
        self.httpx, self.tee = httpx, tee

    def start(self, request: Any) -> Exchange | None:
        seen = None
        with guard("reading an HTTP request"):
            body = b"".join(request.stream) if isinstance(request.stream, self.httpx.ByteStream) else None
            seen = request.method, str(request.url), body, dict(_pairs(request.headers)).get
        return outgoing.start(self.httpx.__name__, *seen) if seen else None

    def watch(self, response: Any, exchange: Exchange) -> None:
        with guard("reading an HTTP response"):
            content = vars(response).get("_content")  # a mock or a cache has it already
            exchange.responded(response.status_code, _pairs(response.headers), decoded=content is not None)
            if content is not None:
                exchange.feed(content)
                exchange.finish()
            elif not exchange.ended:
                response.stream = self.tee(response.stream, _reading(response, exchange))


def _reading(response: Any, exchange: Exchange) -> Reading:
    if not (exchange.asks_usage and exchange.status == 200):
        return Reading(exchange)
    # The server was asked not to compress. If it did, the program gets the events decoded.
    encoding = response.headers.get("content-encoding", "")
    decoder = decoding.Decoder(encoding)
    if encoding:
        del response.headers["content-encoding"]
    return Reading(exchange, decoder)


def _pairs(headers: Any) -> list[tuple[str, str]]:
    """Several times quicker than the mapping's own methods."""
    return [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in headers.raw]


class _Altered:
    """Changes the request only while it is sent, since the program and its retries keep it."""

    def __init__(self, hook: _Hook, request: Any, exchange: Exchange) -> None:
        self._hook, self._request, self._exchange = hook, request, exchange
        self._before: dict[str, Any] = {}

    def __enter__(self) -> None:
        if self._exchange.asks_usage or self._exchange.upload:
            with guard("reading an HTTP request"):
                state, changes = vars(self._request), self._changes()
                self._before = {name: state[name] for name in changes if name in state}
                state.update({name: changes[name] for name in self._before})

    def __exit__(self, *_: object) -> None:
        vars(self._request).update(self._before)

    def _changes(self) -> dict[str, Any]:
        request, body, hook = self._request, self._exchange.sent, self._hook
        if body is None:  # httpx itself refuses a stream of the wrong kind
            fits = isinstance(request.stream, hook.tee.__bases__[1])
            return {"stream": hook.tee(request.stream, Uploading(self._exchange))} if fits else {}
        headers = request.headers.copy()
        headers["Accept-Encoding"] = "identity"
        if "content-length" in headers:
            headers["Content-Length"] = str(len(body))
        return {"stream": hook.httpx.ByteStream(body), "_content": body, "headers": headers}
