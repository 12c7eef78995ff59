"""The OTLP/HTTP receiver. An exporter forgets a batch on 200 and retries on 503, so 200 means stored."""

import asyncio
import json
from collections import Counter
from functools import partial

from aiohttp import web

from unsilent.formats.otlp import is_body
from unsilent.formats.otlp_events import otlp_events
from unsilent.formats.otlp_protobuf import Signal, decode_protobuf, field_start
from unsilent.model import Event
from unsilent.remote.batches import inflated
from unsilent.server.access import grant_of
from unsilent.server.site import Site
from unsilent.store import StoreError
from unsilent.text.compression import TooLarge, UnknownEncoding
from unsilent.text.jsontext import loads

MAX_BYTES = 64 * 2**20
"""Of a request, both as sent and unpacked."""

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_RETRY_SECONDS = "2"
_NO_METRICS = "metrics are not stored; set OTEL_METRICS_EXPORTER=none to stop sending them"


class Receiver:
    def __init__(self, site: Site) -> None:
        self._projects, self._notices = site.projects, site.notices

    def add_to(self, app: web.Application) -> None:
        app.router.add_post("/v1/traces", partial(self._export, "Spans"))
        app.router.add_post("/v1/logs", partial(self._export, "Logs"))
        app.router.add_post("/v1/metrics", self._metrics)

    async def _export(self, signal: Signal, request: web.Request) -> web.Response:
        if request.content_type not in (_JSON, _PROTOBUF):
            return self._refusal(request, 415, f"expected the Content-Type {_PROTOBUF} or {_JSON}")
        try:
            data = await read_body(request)
            # In a thread, so that the gateway's streams go on meanwhile.
            events, left_out = await asyncio.to_thread(
                _events, data, signal, request.content_type, request.headers.get("Content-Encoding", "")
            )
        except TooLarge as error:
            return self._refusal(request, 413, f"{error}; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE")
        except UnknownEncoding as error:
            return self._refusal(request, 415, str(error))
        except ValueError as error:
            return self._refusal(request, 400, str(error))
        try:
            if events:
                stored = self._projects.submit(grant_of(request).project, events, will_be_resent=True)
                await asyncio.shield(asyncio.wrap_future(stored))  # a client that leaves must not cancel the write
        except StoreError as error:
            refusal = self._refusal(request, 503, f"cannot store it: {error}")
            refusal.headers["Retry-After"] = _RETRY_SECONDS
            return refusal
        for what, count in left_out.items():
            self._notices.add(f"{what} are not stored", count)
        return _reply(request, 200, {}, b"")

    async def _metrics(self, request: web.Request) -> web.Response:
        """An error would fill the program's log once a minute."""
        self._notices.add(_NO_METRICS)
        message = f"unsilent: {_NO_METRICS}"
        return _reply(
            request, 200, {"partialSuccess": {"errorMessage": message}}, _field(1, _field(2, message.encode()))
        )

    def _refusal(self, request: web.Request, status: int, cause: str) -> web.Response:
        """The body is a `google.rpc.Status`."""
        self._notices.add(f"refused a request to {request.path}: {cause}")
        message = f"unsilent: {cause}"
        return _reply(request, status, {"message": message}, _field(2, message.encode("utf-8", "backslashreplace")))


async def read_body(request: web.Request) -> bytes:
    pieces, size = list[bytes](), 0
    while max(size, request.content_length or 0) <= MAX_BYTES:
        if not (piece := await request.content.readany()):
            return b"".join(pieces)
        pieces.append(piece)
        size += len(piece)
    raise TooLarge(f"the body is larger than {MAX_BYTES / 2**20:g} MiB")


def _events(data: bytes, signal: Signal, content_type: str, encoding: str) -> tuple[list[Event], Counter[str]]:
    data = inflated(data, MAX_BYTES, encoding)
    try:
        body = loads(data) if content_type == _JSON else decode_protobuf(data, signal)
    except ValueError as error:
        raise ValueError(f"not valid {'JSON' if content_type == _JSON else 'OTLP protobuf'}: {error}") from None
    if body != {} and not (isinstance(body, dict) and is_body(body)):
        raise ValueError(f"expected an object with the list `resource{signal}`")
    left_out: Counter[str] = Counter()
    try:
        return otlp_events(body, left_out=left_out), left_out
    except RecursionError:
        raise ValueError("a value is nested too deeply") from None


def _reply(request: web.Request, status: int, as_json: object, as_protobuf: bytes) -> web.Response:
    if request.content_type == _PROTOBUF:
        return web.Response(status=status, body=as_protobuf, content_type=_PROTOBUF)
    return web.Response(status=status, body=json.dumps(as_json).encode(), content_type=_JSON)


def _field(number: int, content: bytes) -> bytes:
    return field_start(number, len(content)) + content
