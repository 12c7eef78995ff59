"""One request and its response, as a step. No method raises."""

from __future__ import annotations

import atexit
import os
import sys
from time import time
from weakref import ref

from ... import calls, options, routes, steps
from ...safety import guard
from . import endings, headers
from .bodies import MAX_OPENING_BYTES, Body, Opening, dimensions_in, without_vectors
from .lines import UrgentLines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ...scope import Scope

_SSE_STARTS = (b"data:", b"event:", b"id:")
_reading = guard("reading an HTTP response")
_open: dict[int, ref[Exchange]] = {}
"""By identity. One that is collected ends, and so takes itself out."""


class Exchange:
    def __init__(
        self, kind: str, method: str, url: str, path: str, sent: bytes | None, scope: Scope, fields: dict[str, Any]
    ) -> None:
        self.step: steps.Step | None = None
        self.kind, self.method, self.url, self.path, self.sent = kind, method, url, path, sent
        self.call: calls.ModelCall | None = None
        self.upload: Body | None = None
        """Gathers a request body that is a stream."""
        self.asks_usage = False
        """`sent` is then not the program's own body, and the answer has a chunk to hide."""
        self._scope, self._fields, self._pid = scope, fields, os.getpid()
        self._keeps_bodies = kind != routes.OTHER or options.current.tool_bodies
        self._request = b""
        self._reset()

    def _reset(self) -> None:
        self.ended = self.streamed = False
        self.status: int | None = None
        self.response: Body | None = None
        self._headers: dict[str, str] | None = None
        self._lines: UrgentLines | None = None
        self.read_was_cancelled = False
        """It is how the call ended, unless more arrives: a program may poll with a timeout."""
        self.is_read_unseen: Callable[[], object] | None = None
        self._received, self._expected, self._last_read = 0, -1, 0.0

    def ask_usage(self, body: bytes | None) -> None:
        if body is not None:
            self.sent, self.asks_usage = body, True

    def set_request(self, body: bytes | None, encoding: str | None) -> None:
        self._request = body or b""
        if body is None and self._keeps_bodies:
            self.upload = Body("request", encoding)
        if self.kind == routes.MODEL:
            self.call = calls.ModelCall(self.url, self._request, self._scope, self._fields["site"])

    def begin(self) -> None:
        bodies = {"request": self._request} if self._request and self._keeps_bodies else None
        self.step = steps.begin("http", f"{self.method} {self.path}", bodies, within=self._scope, **self._fields)
        if self.call:
            self.call.step_id = self.step.id
        _open[id(self)] = ref(self)

    def begin_again(self, error: BaseException | None, status: int | None, given: Iterable[tuple[str, str]]) -> None:
        """The client tries once more by itself. To the listeners it is still one call."""
        call, self.call = self.call, None
        if status:
            self.responded(status, given, decoded=True)
        if error:
            self.fail(error)
        self.close()
        self._reset()
        self.call = call
        self.begin()

    def uploaded(self, chunk: object) -> None:
        with guard("reading an HTTP request"):
            if self.upload and isinstance(chunk, bytes | bytearray | memoryview | str):
                self.upload.add(chunk.encode() if isinstance(chunk, str) else bytes(chunk))

    def miss_upload(self) -> None:
        if self.upload:
            self.upload.lose("the request was sent from a file or a form, which is not read twice")

    def responded(self, status: int, given: Iterable[tuple[str, str]], *, decoded: bool) -> None:
        """`decoded` says whether the client undoes the content encoding before `feed`."""
        with _reading:
            self.status, self._last_read = status, time()
            every = {name.lower(): value for name, value in given}
            self._headers = headers.kept(every)
            encoding, length = every.get("content-encoding"), every.get("content-length", "")
            if self._keeps_bodies:
                self.response = Body("response", None if decoded else encoding)
            elif status >= 400:
                self.response = Opening("response", None if decoded else encoding)
            if headers.is_stream(every) or (status < 300 and self.path.endswith(":streamGenerateContent")):
                self._expect_stream()
            if length.isdecimal() and not (decoded and encoding):
                self._expected = int(length)
            if self._expected == 0 or status in (101, 204, 304) or self.method == "HEAD":
                self._end({})

    def _expect_stream(self) -> None:
        self.streamed = True
        self._lines = UrgentLines(self.path) if self.kind != routes.OTHER else None

    def feed(self, chunk: bytes) -> None:
        """Call it before the program gets the chunk."""
        if self.ended or not chunk:
            return
        try:  # cheaper than entering a guard for each chunk
            data = self.response.add(chunk) if self.response else b""
            if not (self._received or self.streamed) and data.startswith(_SSE_STARTS):
                self._expect_stream()
            self._received += len(chunk)
            self._last_read, self.read_was_cancelled = time(), False
            if self._lines and (lines := self._lines.feed(data)):
                self._tell(lines)
                if endings.has_ended(lines):
                    self._end({})
            if self._received == self._expected:
                self.finish()
        except Exception:
            with _reading:
                raise

    def _tell(self, lines: bytes) -> None:
        if call := self.call:
            for listener in calls.while_streaming:
                with guard("reading a model call"):
                    listener(call, lines)

    def finish(self) -> None:
        """The body came to its end."""
        if not self.ended:
            with _reading:
                is_whole = self._lines and self.status == 200 and self.response and not self.response.problem
                # An API that we do not know may have no end marker.
                is_cut = is_whole and routes.kind_at(self.path, None) == routes.MODEL and not self._is_answered_stream()
                self._end({"outcome": "cut"} if is_cut else {})

    def fail(self, error: BaseException) -> None:
        if not self.ended:
            with _reading:
                if isinstance(error, Exception):
                    is_cut = self.status is not None and _is_broken_connection(error)
                    self._end({"error": error, "outcome": "cut" if is_cut else None})
                else:
                    self._give_up({"error": error})

    def close(self) -> None:
        """The program wants no more."""
        if not self.ended:
            with _reading:
                self.read_was_cancelled |= type(sys.exc_info()[1]).__name__ in ("CancelledError", "Cancelled")
                self._give_up()

    def drop(self) -> None:
        """The program has let go of the response without closing it, perhaps long ago."""
        if not self.ended:
            with _reading:
                self._give_up(ended=self._last_read or None)

    __del__ = drop

    def _give_up(self, how: dict[str, Any] | None = None, **fields: Any) -> None:
        if not self._received and self.is_read_unseen and self.is_read_unseen():
            if self.response:
                self.response.lose("the program read the response from `raw`, where it is not seen")
        # Nobody has to read what follows an answer, or the body of an error or a redirect.
        elif (self.status or 0) < 300 and not self._is_answered_stream():
            fields.update(how or {"outcome": "cancelled" if self.read_was_cancelled else "abandoned"})
        self._end(fields)

    def _is_answered_stream(self) -> bool:
        return bool(self._lines and self.response and endings.is_answered(self.response.so_far()))

    def _end(self, fields: dict[str, Any]) -> None:
        self.ended = True
        _open.pop(id(self), None)
        if self.step is None or self._pid != os.getpid():  # a forked child holds a copy of its parent's calls
            return
        if self._lines and (last := self._lines.feed(b"\n")):
            self._tell(last)
        bodies, gaps, sent = {}, [], self.upload
        if self._request and not self._keeps_bodies and ((self.status or 0) >= 400 or "error" in fields):
            sent = Opening("request")
            sent.add(self._request[: MAX_OPENING_BYTES + 1])
            bodies.update({"request": sent.so_far()} if sent.so_far() else {})
        for part, body in (("input", sent), ("output", self.response)):
            if body and body.problem:
                gaps.append({"part": part, "reason": body.problem, "remedy": ""})
        if self.upload and (request := self.upload.so_far()):
            bodies["request"] = self._request = request
        if response := self.response.so_far() if self.response else b"":
            is_vectors = self.kind == routes.EMBEDDING and self.status == 200
            bodies["stream" if self.streamed else "response"] = without_vectors(response) if is_vectors else response
            fields = {**fields, "dimensions": dimensions_in(response)} if is_vectors else fields
        self.response = self._lines = self.is_read_unseen = None
        self.step.end(bodies=bodies, status=self.status, headers=self._headers, gaps=gaps, **fields)
        call, self.call = self.call, None
        if call:
            call.request, call.response = self._request, response
            call.status, call.streamed = self.status, self.streamed
            calls.notify(calls.after_response, call)


def _is_broken_connection(error: BaseException) -> bool:
    """Not a timeout, which is the program's decision. `requests` reports one as a `ConnectionError` around it."""
    names = [type(inner).__name__ for inner in (error, *error.args[:1])]
    return isinstance(error, Exception) and not any("Timeout" in name or "Decod" in name for name in names)


@atexit.register
def _keep_what_was_read() -> None:
    with _reading:
        for reference in list(_open.values()):
            if exchange := reference():
                exchange.drop()
