"""`requests`. The hook sits below redirects, and sees a response where `requests` itself reads it."""

from __future__ import annotations

import sys
from functools import partial
from weakref import WeakKeyDictionary

from ...patching import wrap
from ...safety import guard
from . import outgoing, timeouts
from .tees import Reading, Uploading, tee

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .exchange import Exchange

_readings: WeakKeyDictionary[Any, _Resumable] = WeakKeyDictionary()


class _Resumable(Reading):
    def ending(self, error: BaseException | None = None) -> bytes:
        """A program may drop one iterator and go on with another."""
        return b"" if isinstance(error, GeneratorExit) else super().ending(error)


def install(requests: ModuleType) -> None:
    if not hasattr(requests, "adapters"):  # the program has a module of that name
        return
    wrap(requests.adapters.HTTPAdapter, "send", _sending)
    wrap(requests.Response, "iter_content", partial(_iterating, requests.utils.stream_decode_response_unicode))
    wrap(requests.Response, "close", _closing)
    if retry := sys.modules.get("urllib3.util.retry"):
        wrap(retry.Retry, "increment", _retrying)


def _sending(original: Any) -> Any:
    def send(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        seen = None
        with guard("reading an HTTP request"):
            body, timeout = outgoing.bytes_in(request.body), timeouts.of_requests(args, kwargs)
            seen = request.method, request.url, body, partial(_header, request.headers), timeout
        if not (exchange := outgoing.start("requests", *seen) if seen else None):
            return original(adapter, request, *args, **kwargs)
        with outgoing.sending(exchange, request, _changes):
            response = original(adapter, request, *args, **kwargs)
        with guard("reading an HTTP response"):
            exchange.responded(response.status_code, response.headers.items(), decoded=True)
            if not exchange.ended:
                exchange.is_read_unseen = getattr(response.raw, "tell", None)
                _readings[response] = _Resumable(exchange)
        return response

    return send


def _header(headers: Any, name: str) -> Any:
    value = headers.get(name)
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _changes(request: Any, exchange: Exchange) -> dict[str, Any]:
    if exchange.sent is not None:
        return {"body": exchange.sent, "headers": outgoing.fit_headers(request.headers.copy(), exchange.sent)}
    if hasattr(request.body, "__next__") and not hasattr(request.body, "read"):
        return {"body": tee(request.body, Uploading(exchange))}
    exchange.miss_upload()
    return {}


def _reading_of(response: Any) -> Reading | None:
    with guard("reading an HTTP response"):
        return _readings.get(response)
    return None


def _iterating(decode: Any, original: Any) -> Any:
    def iter_content(response: Any, chunk_size: Any = 1, decode_unicode: Any = False) -> Any:
        reading = _reading_of(response)
        if reading is None or response._content_consumed:
            return original(response, chunk_size, decode_unicode)
        chunks = tee(original(response, chunk_size), reading)
        return decode(chunks, response) if decode_unicode else chunks

    return iter_content


def _closing(original: Any) -> Any:
    def close(response: Any) -> Any:
        if reading := _reading_of(response):
            reading.closing()
        return original(response)

    return close


def _retrying(original: Any) -> Any:
    """urllib3 retries below the adapter. `increment` returns only if another attempt follows."""

    def increment(retry: Any, *args: Any, **kwargs: Any) -> Any:
        following = original(retry, *args, **kwargs)
        with guard("recording a retry"):
            given = {**dict(zip(("method", "url", "response", "error"), args, strict=False)), **kwargs}
            exchange, response = outgoing.in_flight(), given.get("response")
            if exchange and exchange.url.endswith(given.get("url") or " "):
                answer = (None, ()) if response is None else (response.status, response.headers.items())
                exchange.begin_again(given.get("error"), *answer)
        return following

    return increment
