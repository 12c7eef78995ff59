"""The record of one relayed call."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from yarl import URL

from unsilent.model import Event
from unsilent.protocols.values import present
from unsilent.recorder.probe import routes
from unsilent.recorder.probe.frames import MAX_BODY_BYTES
from unsilent.recorder.probe.headers import TRACE_HEADER, tags_from, trace_from
from unsilent.recorder.probe.hooks.http.bodies import without_vectors
from unsilent.recorder.probe.hooks.http.endings import is_answered
from unsilent.recorder.probe.hooks.http.headers import is_stream, kept
from unsilent.server.notices import Notices
from unsilent.text.compression import decoded

Submit = Callable[[Sequence[Event]], object]

RUN_HEADER = "x-unsilent-run"
_RUN = re.compile(r"\w[\w.:@/+=-]{0,127}")
_USER_AGENT = re.compile(r"(?:Async)?([\w.@-]{1,40})(?:/(?:Python |(\w{1,12}) )?v?(\d[\w.+-]{0,30}))?")
_STREAM_STARTS = (b"data:", b"event:", b"id:")
_LONGEST_TAG = 256


class Tap:
    """Keeps the bytes that go by, up to the limit for a body."""

    def __init__(self, name: str, headers: Mapping[str, str]) -> None:
        self._name, self._encoding = name, headers.get("content-encoding", "")
        self._pieces: list[bytes] = []
        self.size = 0

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        if self.size <= MAX_BODY_BYTES:
            self._pieces.append(piece)
        else:
            self._pieces.clear()

    def content(self) -> tuple[bytes | None, str]:
        """Without its encoding; or None, and why."""
        if self.size > MAX_BODY_BYTES:
            return None, f"the {self._name} has more than {MAX_BODY_BYTES:,} bytes, which is the most that is recorded"
        try:
            return decoded(b"".join(self._pieces), self._encoding, MAX_BODY_BYTES)[0], ""
        except ValueError as error:
            return None, f"the {self._name} could not be decoded: {error}"


class Call:
    """Of the request's headers, only the run, the trace, the tags and the client's name are recorded."""

    def __init__(self, method: str, url: URL, headers: Mapping[str, str], submit: Submit, notices: Notices) -> None:
        self._method, self._url, self._headers, self._submit, self._notices = method, url, headers, submit, notices
        self._started = time.time()
        self._kind: str | None = None
        self._identity: dict[str, Any] = {}
        """Empty unless the call is being recorded."""
        self._answer: dict[str, Any] = {}
        self._response = Tap("response", {})
        self._is_stream = False
        self.request = Tap("request", headers)

    def begin(self, *, is_whole: bool = True) -> None:
        """Only the first call counts."""
        if self._kind is not None:
            return
        body, problem = self.request.content() if is_whole else (None, "the call ended before its request was all sent")
        self._kind = routes.kind_of(self._method, self._url.path, body, self._headers.get)
        if self._kind in (routes.OTHER, routes.NOISE):
            if self._kind == routes.OTHER:
                self._notices.add("requests that call neither a model nor an MCP tool are relayed, but not recorded")
            return
        trace = trace_from(self._headers.get(TRACE_HEADER))
        self._identity = {"kind": "http", "id": os.urandom(8).hex(), "run": self._run(), "trace": trace}
        head = {
            "name": f"{self._method} {self._url.path}",
            "started": self._started,
            "method": self._method,
            "url": str(self._url.with_query(None)),
            "library": _library(self._headers.get("user-agent", "")),
            "tags": {tag: value[:_LONGEST_TAG] for tag, value in tags_from(self._headers.get).items()} or None,
            "gaps": _gaps("input", problem),
        }
        self._send(head, {"request": body} if body else {})

    def responded(self, status: int, headers: Mapping[str, str]) -> None:
        lowered = {name.lower(): value for name, value in headers.items()}
        self._answer = {"status": status, "headers": kept(lowered)}
        self._response = Tap("response", lowered)
        self._is_stream = is_stream(lowered) or (status < 300 and self._url.path.endswith(":streamGenerateContent"))

    def received(self, piece: bytes) -> None:
        if self._identity or self._kind is None:
            self._response.add(piece)

    def end(self, outcome: str | None = None, error: Mapping[str, str] | None = None) -> None:
        """Only the first call counts."""
        self.begin(is_whole=False)
        if not self._identity:
            return
        ended = time.time()
        body, problem = self._response.content()
        body = body or b""
        name = "stream" if self._is_stream or body.startswith(_STREAM_STARTS) else "response"
        # Clients hang up as soon as they have the last event, and need not read an error's body.
        if outcome == "disconnected" and (
            self._answer.get("status", 0) >= 300 or (name == "stream" and is_answered(body))
        ):
            outcome = None
        if self._kind == routes.EMBEDDING and self._answer.get("status") == 200:
            body = without_vectors(body)
        head = {"ended": ended, "outcome": outcome, "error": error, "gaps": _gaps("output", problem), **self._answer}
        self._send(head, {name: body} if body else {})
        self._identity = {}

    def _run(self) -> str | None:
        run = self._headers.get(RUN_HEADER)
        if run and not _RUN.fullmatch(run):
            self._notices.add(f"ignored an {RUN_HEADER} header; expected up to 128 letters, digits or _.:@/+=-")
            return None
        return run or None

    def _send(self, head: dict[str, Any], bodies: dict[str, bytes]) -> None:
        try:
            self._submit([Event(present(self._identity | head), bodies)])
        except Exception as error:  # the call matters more than its record
            self._notices.add(f"events were not stored: {error}")


def _gaps(part: str, problem: str) -> list[dict[str, str]] | None:
    return [{"part": part, "reason": problem, "remedy": ""}] if problem else None


def _library(user_agent: str) -> str | None:
    """`AsyncOpenAI/Python 3.1` is `openai 3.1`, and `OpenAI/JS 6.0` is `openai-js 6.0`."""
    if not (found := _USER_AGENT.match(user_agent)):
        return None
    name, language, version = found.groups()
    return " ".join(filter(None, [f"{name}-{language}" if language else name, version])).lower()
