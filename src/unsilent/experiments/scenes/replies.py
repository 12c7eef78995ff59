"""Which frozen reply a request gets."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from msgspec import Struct

from unsilent.experiments.scenes.comparing import Shape, differences
from unsilent.experiments.scenes.scene import STALE, Frozen
from unsilent.protocols.values import as_dict
from unsilent.text.redaction import Redactor

_PROMPT_COUNTS = re.compile(
    rb'("(?:prompt_tokens|input_tokens|total_tokens|prompt_eval_count|promptTokenCount|totalTokenCount'
    rb"|tokens_evaluated|prompt_n|cache_n|inputTokens|totalTokens|cache\w+InputTokens"
    rb'|cached_tokens|cache_\w+_input_tokens|prompt_cache_\w+_tokens)"\s*:\s*)\d+'
)


class Served(Struct, frozen=True):
    """A frozen reply that the program was given."""

    step: int
    differences: tuple[str, ...] = ()
    """Between the frozen request and the new one."""
    stale: bool = False
    """The model gave this reply to another request."""


class Response(Struct, frozen=True):
    status: int
    headers: dict[str, str]
    body: bytes


class Replies:
    """Each is served once, to the nearest request, in whatever order the requests come."""

    def __init__(self, frozen: Sequence[Frozen], redactor: Redactor) -> None:
        self._redactor = redactor
        self.unused = {each: Shape(each.request, redactor) for each in frozen}

    def take(self, method: str, url: str, body: bytes, *, only_the_same: bool = False) -> tuple[Frozen, Served] | None:
        new = Shape(body, self._redactor)
        fitting = {
            each: old.likeness(new)
            for each, old in self.unused.items()
            if each.event.head.get("method") == method and _is_streamed(old) == _is_streamed(new)
            if self._route(str(each.event.head.get("url")), only_the_same) == self._route(url, only_the_same)
        }
        best = max(fitting, key=fitting.__getitem__, default=None)
        if best is None or (only_the_same and not fitting[best][1]):
            return None
        changed = tuple(differences(self.unused.pop(best), new))
        return best, Served(best.number, changed, bool(changed) or best.is_stale)

    def _route(self, url: str, is_whole: bool) -> object:
        """A base URL is the program's own business, and a test may have another."""
        parts = urlsplit(url)
        if is_whole:
            return Shape(f"{parts.path}?{parts.query}".encode(), self._redactor).general
        return parts.path.rstrip("/").rpartition("/")[2], "/chat/" in parts.path


def _is_streamed(shape: Shape) -> bool:
    return shape.exact.get("stream") == "true"


def response_of(frozen: Frozen, *, is_stale: bool) -> Response | None:
    """None if the call got none. A stale one's count of the prompt would pass for a server's cut of the new one."""
    if not isinstance(status := frozen.event.head.get("status"), int):
        return None
    kind = "text/event-stream" if "stream" in frozen.event.bodies else "application/json"
    kept = {name: str(value) for name, value in as_dict(frozen.event.head.get("headers")).items()}
    headers = {"content-type": kind} | {n: v for n, v in kept.items() if (n + v).isascii() and (n + v).isprintable()}
    if is_stale:
        is_binary = "amazon.eventstream" in headers["content-type"]  # its frames have checksums
        body = frozen.response if is_binary else _PROMPT_COUNTS.sub(rb"\g<1>0", frozen.response)
        return Response(status, headers | {STALE: "1"}, body)
    return Response(status, headers, frozen.response)
