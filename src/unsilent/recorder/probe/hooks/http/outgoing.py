"""Decide whether a request is recorded, and start its step before it leaves."""

from __future__ import annotations

import re
import sys
from contextvars import ContextVar
from io import BytesIO
from weakref import ref

from ... import calls, options, routes, scope, sites, steps, switch, usage
from ...headers import TRACE_HEADER, trace_from
from ...patching import library
from ...safety import guard
from . import refusals
from .bodies import Body
from .exchange import Exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

_URL = re.compile(r"([^:/?#]+://)(?:[^/?#]*@)?([^/?#]*)([^?#]*)([^#]*)")
_SDKS = {
    "anthropic": "anthropic",
    "dashscope": "dashscope",
    "google.genai": "google-genai",
    "langchain_openai": "langchain-openai",
    "litellm": "litellm",
    "ollama": "ollama",
    "openai": "openai",
}
_USER = "the user's code"
_MAX_FILES = 20_000
_owners: dict[str, str] = {}

# Weak, because timers and tasks keep copies of the context.
_in_flight: ContextVar[ref[Exchange] | None] = ContextVar("unsilent.http", default=None)


def start(
    client: str, method: str, url: str, body: bytes | None, header: Callable[[str], Any], timeout: float | None = None
) -> Exchange | None:
    """`body` is None for a stream. Raises only when a listener refuses the request."""
    exchange, refusal = None, None
    with guard("starting an HTTP call"):
        exchange = _prepare(client, method, url, body, header, timeout)
        if exchange and exchange.call and body is not None:
            try:
                calls.notify(calls.before_request, exchange.call)
            except calls.Refusal as caught:
                refusal = caught
        if exchange:
            exchange.begin()
    if exchange and refusal:
        exchange.call = None
        exchange.fail(refusal.error)
        raise refusal.error if in_flight() else refusals.to_raise(refusal)
    return exchange if exchange and exchange.step else None


def in_flight() -> Exchange | None:
    """The call that the running code is sending."""
    reference = _in_flight.get()
    exchange = reference() if reference else None
    return exchange if exchange and exchange.status is None and not exchange.ended else None


class sending:
    """`with sending(exchange, request, changes):` around a client's own sending. What that raises ends the step.

    The request has the attributes that `changes` gives only meanwhile, since the program and its retries keep it.
    """

    def __init__(self, exchange: Exchange, request: Any, changes: Callable[[Any, Exchange], dict[str, Any]]) -> None:
        self._exchange, self._request, self._changes = exchange, request, changes
        self._before: dict[str, Any] = {}

    def __enter__(self) -> None:
        self._previous = _in_flight.get()
        _in_flight.set(ref(self._exchange))
        if self._exchange.asks_usage or self._exchange.upload:
            with guard("reading an HTTP request"):
                state, changes = vars(self._request), self._changes(self._request, self._exchange)
                self._before = {name: state[name] for name in changes if name in state}
                state.update({name: changes[name] for name in self._before})

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._before:
            vars(self._request).update(self._before)
        if not isinstance(error, GeneratorExit):  # a dropped coroutine is closed in somebody else's context
            _in_flight.set(self._previous)
        if error is not None:
            self._exchange.fail(error)


def fit_headers(headers: Any, body: bytes) -> Any:
    """For a body that asks for usage. The answer has to be filtered, so it should come uncompressed."""
    headers["Accept-Encoding"] = "identity"
    if "content-length" in headers:
        headers["Content-Length"] = str(len(body))
    return headers


def bytes_in(body: Any) -> bytes | None:
    """None for a stream, or a file on disk."""
    if isinstance(body, str):
        return body.encode("utf-8", "backslashreplace")
    if type(body) is BytesIO:
        return body.getvalue()[body.tell() :]
    return b"" if body is None else bytes(body) if isinstance(body, bytes | bytearray | memoryview) else None


def _prepare(
    client: str, method: str, url: str, body: bytes | None, header: Callable[[str], Any], timeout: float | None
) -> Exchange | None:
    if options.current.paused or not (parts := _URL.match(url)):
        return None
    url, path, here = "".join(parts.groups()), parts[3], scope.current()
    outer = in_flight()
    # One client's transport may be another client. An application under test also runs here, with calls of its own.
    if outer and (outer.url == url or (body and body == outer.sent)):
        return None
    sent, encoding = body, header("content-encoding")
    if body and encoding:
        body = Body("request", encoding).add(body)
    kind = routes.kind_of(method, path, body, header)
    if kind == routes.NOISE or (kind == routes.OTHER and not here.open_step):
        return None
    if switch.is_off():
        steps.leave_out(here.live_run)
        return None
    fields = {"method": method, "url": url, "timeout": timeout, "site": sites.caller(), "library": _library(client)}
    if kind == routes.OTHER:
        fields["external"] = True
    if parent := header(TRACE_HEADER):
        fields["trace"] = trace_from(str(parent))
    exchange = Exchange(kind, method, url, path, sent, here, fields)
    if options.current.ask_usage and kind == routes.MODEL and sent and sent is body and not _is_signed(header):
        exchange.ask_usage(usage.with_usage(path, sent))
    exchange.set_request(exchange.sent if exchange.asks_usage else body, encoding)
    return exchange


def _is_signed(header: Callable[[str], Any]) -> bool:
    """Such a body cannot be changed."""
    has_digest = any(header(name) for name in ("content-md5", "content-digest", "digest", "signature"))
    return has_digest or "signature=" in str(header("authorization") or "").lower()


def _library(client: str) -> str:
    """The outermost SDK that made this request, since its settings are the ones that the user can change."""
    module = client
    frame: FrameType | None = sys._getframe(3)
    while frame is not None:
        filename = frame.f_code.co_filename
        if (owner := _owners.get(filename)) is None:
            owner = _owner_of(filename, str(frame.f_globals.get("__name__")))
        if owner is _USER:
            break
        module, frame = owner or module, frame.f_back
    return library(_SDKS.get(module, module), module)


def _owner_of(filename: str, module: str) -> str:
    sdk = next((sdk for sdk in _SDKS if module.startswith(f"{sdk}.")), "")
    if len(_owners) > _MAX_FILES:
        _owners.clear()
    owner = _owners[filename] = sdk or (_USER if sites.user_file(filename) else "")
    return owner
