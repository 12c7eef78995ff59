"""Recorded HTTP traffic, of which only a part is for models. No header is kept, and no other request."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from unsilent.formats.content import EventLog
from unsilent.formats.events.parsed import parsed_event
from unsilent.formats.gunzip import is_gzip
from unsilent.formats.times import in_order
from unsilent.formats.transcript import RunIds
from unsilent.formats.unpacking import ZSTD
from unsilent.formats.wire_events import http_event
from unsilent.model import Step
from unsilent.protocols import Exchange, Pool, read_exchange, share_server_facts
from unsilent.protocols.choosing import api_at
from unsilent.protocols.servers import clean_url, split_url
from unsilent.protocols.streams import looks_like_stream
from unsilent.text.compression import TooLarge, decoded
from unsilent.text.decoding import decode
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted

MAX_UNPACKED_BYTES = 256 * 2**20
"""For all the bodies of a file."""
_ABOUT_A_MODEL = compiled(r"(?i)(?:^/api/ps|^/props|/v1/models|count_?tokens)$")
_TEXT = compiled(rb'\s*(?:[\[{]\s*["{]|data:|event:|<[!h])')


class Recorded(Struct, kw_only=True):
    """Bodies are bytes as they were sent, text, or parsed JSON."""

    place: str
    method: str
    url: str
    request: Any
    status: int | None
    response: Any
    request_encoding: str = ""
    response_encoding: str = ""
    error: str = ""
    started: float | None = None
    ended: float | None = None


class Traffic:
    def __init__(self, recorded: Iterable[Recorded], problems: list[str]) -> None:
        self._problems, self._room = list(problems), MAX_UNPACKED_BYTES
        self._others: Counter[str] = Counter()
        self._calls = list(self._model_calls(recorded))

    def read(self) -> tuple[list[Step], list[str]]:
        steps = in_order([step for step, _ in self._calls])
        share_server_facts(steps)
        return [*self._left_out(), *steps], self._problems

    def events(self) -> EventLog:
        events = [http_event(exchange, {"started": s.started, "ended": s.ended}) for s, exchange in self._calls]
        return EventLog([*map(parsed_event, self._left_out()), *events], self._problems)

    def _model_calls(self, recorded: Iterable[Recorded]) -> Iterator[tuple[Step, Exchange]]:
        ids, pool = RunIds(), Pool()
        for item in recorded:
            host, path = split_url(item.url)
            is_about_a_model = _ABOUT_A_MODEL.search(path) is not None
            if item.method.upper() not in ("GET", "HEAD", "OPTIONS") or is_about_a_model:
                exchange = self._exchange(item, ids)
                step = read_exchange(exchange, pool)
                if is_about_a_model or _is_model_call(step, path):
                    step.started, step.ended = item.started, item.ended
                    yield step, exchange
                    continue
            self._others[host] += 1

    def _exchange(self, item: Recorded, ids: RunIds) -> Exchange:
        request = self._body(item.request, item.request_encoding, f"{item.place}.request")
        response = self._body(item.response, item.response_encoding, f"{item.place}.response")
        is_stream = looks_like_stream(response)
        return Exchange(
            id=ids.of(clean_url(item.url), request, response, item.started),
            method=item.method,
            url=clean_url(item.url),
            request=request,
            status=item.status,
            response=None if is_stream else response,
            stream=response if is_stream else None,
            error=item.error,
        )

    def _body(self, body: Any, encoding: str, place: str) -> Any:
        if isinstance(body, bytes):
            try:
                body = decode(self._unpacked(body, encoding))
            except ValueError as error:
                self._problems.append(f"{place}: {error}; the body was skipped")
                return None
        value = parsed(body) if isinstance(body, str) else body
        return (body or None) if value is None else value

    def _unpacked(self, data: bytes, encoding: str) -> bytes:
        """Some recorders unpack a body and keep its header, and others keep the body and drop the header."""
        unmarked = encoding.lower() if encoding.lower() in ("br", "deflate") and not _TEXT.match(data) else ""
        encoding = "gzip" if is_gzip(data) else "zstd" if data.startswith(ZSTD) else unmarked
        if not encoding:
            return data
        try:
            data = decoded(data, encoding, self._room)[0]
        except TooLarge:
            self._room = 0
            raise ValueError(f"the file's bodies unpack to more than {MAX_UNPACKED_BYTES >> 20} MiB") from None
        self._room -= len(data)
        return data

    def _left_out(self) -> list[Step]:
        if not self._others:
            return []
        name = f"{counted(self._others.total(), 'other request')} to {counted(len(self._others), 'host')}, left out"
        return [Step(id=RunIds().of(name, [step.id for step, _ in self._calls[:1]]), kind="span", name=name)]


def _is_model_call(step: Step, path: str) -> bool:
    """Any site may have a route `/responses`, or send a field `messages`."""
    if step.kind != "model" or not step.request:
        return step.kind in ("tool", "rerank") or bool(step.documents)
    is_asked = step.request.messages or step.request.server_history
    signs = (api_at(path), is_asked, step.request.model, step.reply and step.reply.message)
    return sum(map(bool, signs)) >= 2
