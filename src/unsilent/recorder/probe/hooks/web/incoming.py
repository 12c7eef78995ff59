"""One incoming request, whatever serves it."""

from __future__ import annotations

from ... import headers, scope, steps
from ...safety import guard
from ...scope import Run, Scope
from .. import asides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_KEY = "request"


class Request:
    def __init__(self, name: str, get_header: Callable[[str], str | None]) -> None:
        self.inherited = _service_tags()
        tags = {**self.inherited, **headers.tags_from(get_header)}
        self.run = Run(name, tags, trace=headers.trace_from(get_header(headers.TRACE_HEADER)))
        self.inside = Scope(self.run)
        self.status: int | None = None
        self.error: BaseException | None = None
        self.is_answered = self.is_disconnected = False
        self.run.state[_KEY] = self
        asides.hold_for(self.run)

    def end_early(self) -> None:
        """The body is out, though the application goes on. After a 500 it is about to raise the reason."""
        if self.run.announced and (self.status or 0) < 500:
            self.end()

    def end(self, error: BaseException | None = None) -> None:
        error, self.error = self.error or error, None
        if self.is_disconnected and (isinstance(error, OSError) or not _is_failure(error)):
            error = None
        status = self.status or (500 if _is_failure(error) else None)
        steps.end_run(self.run, error, status=status, outcome="disconnected" if self.is_disconnected else None)


def current() -> Request | None:
    run = scope.current().run
    return run.state.get(_KEY) if run else None


def is_in_a_run() -> bool:
    """A server's hook has seen this request, or the application is called from within the program.

    On a connection that is kept alive, the event loop hands the context of an answered request on to the next.
    """
    request = current()
    return scope.current().live_run is not None and not (request and request.is_answered)


def connection(get_header: Callable[[str], str | None]) -> Scope:
    """A WebSocket may last for days, so its steps are left to be sorted by their conversations."""
    return Scope(None, None, {**_service_tags(), **headers.tags_from(get_header)})


def note_error(error: BaseException | None) -> None:
    """For frameworks that turn an exception into a response."""
    with guard("noting a request's error"):
        if (request := current()) and not request.run.ended:
            request.error = error


def text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def _is_failure(error: BaseException | None) -> bool:
    return isinstance(error, Exception) and type(error).__name__ != "ClientDisconnect"


def _service_tags() -> dict[str, str]:
    """Those that were set outside any request, such as the release."""
    request = current()
    return dict(request.inherited if request else scope.current().tags)
