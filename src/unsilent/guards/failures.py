"""What a tool's exception means: its kind, and whether calling again can help."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from unsilent.guards.errors import GuardError, ToolError
from unsilent.guards.wording import presentable, words_of

if TYPE_CHECKING:
    from unsilent.errors import ErrorKind

_MAX_CAUSES = 8
_MAX_BODY_BYTES = 4000
_URL = re.compile(r"\w{1,20}://\S+|(?<=url: )/\S+")
_NETWORK = ("connection-refused", "dns", "stream-cut", "model-request-failed")
# A slip in the code or in an argument may well mention a time-out.
_SLIPS = (TypeError, ValueError, LookupError, AttributeError, NameError, AssertionError)
_LATER = "call it again later, or tell the user that it is unavailable"
_NOT_AGAIN = "do not repeat this call as it is: change the arguments, use another tool, or tell the user"


def failure_of(error: Exception) -> ToolError:
    """Its `__cause__` is `error`."""
    if isinstance(error, ToolError):
        return error
    if isinstance(error, GuardError):
        failure = ToolError(error.message)
        vars(failure).update(vars(error))
    else:
        failure = _read(error)
    failure.__cause__ = error
    return failure


def timed_out(seconds: float) -> ToolError:
    return ToolError(f"timed out after {seconds:.3g} s", kind="timeout", retryable=True, advice=_LATER)


def _read(error: Exception) -> ToolError:
    from unsilent.errors import kind_of_error

    causes = list(_causes(error))
    http = next((cause for cause in causes if _status(cause)), None)
    status, body = _status(http), _body(http)
    kind = kind_of_error(_URL.sub("", "\n".join([*map(words_of, causes), body])), status)
    if status:
        retryable = _status_may_pass(status) and not (kind and kind.retry == "no" and not kind.vague)
        if kind is None or (kind.retry == "yes") != retryable:
            kind = kind_of_error("", status)
    elif all(type(cause) in _SLIPS or isinstance(cause, LookupError) for cause in causes):
        kind, retryable = None if _may_pass(kind) else kind, False
    else:
        retryable = _may_pass(kind)
    said = words_of(error).partition("\nFor more information check")[0]
    if status and str(status) not in said:
        said = f"{said} (HTTP {status})"
    elif not status and len(causes) > 1 and words_of(causes[-1]).partition(": ")[2] not in said:
        said = f"{said} ({words_of(causes[-1])})"
    is_shown = not body or body.startswith("<") or type(http).__module__.startswith(("openai", "anthropic"))
    return ToolError(
        presentable(said if is_shown else f"{said}; the body: {body}"),
        kind=kind.name if kind else "exception",
        layer="external" if status or (kind and kind.layers[0] == "external") else "tool",
        retryable=retryable,
        retry_after=_retry_after(http) if retryable else None,
        advice=_LATER if retryable else _NOT_AGAIN,
    )


def _may_pass(kind: ErrorKind | None) -> bool:
    return kind is not None and (kind.retry == "yes" or kind.name in _NETWORK)


def _status_may_pass(status: int) -> bool:
    return status in (408, 429) or (status >= 500 and status not in (501, 505))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(_MAX_CAUSES):
        if not isinstance(error, BaseException):
            return
        yield error
        members = _attribute(error, "exceptions")  # a task group's
        error = members[0] if isinstance(members, tuple) and len(members) == 1 else error.__cause__


def _attribute(owner: object, *path: str) -> Any:
    """Some clients' properties raise when there was no response."""
    try:
        for name in path:
            owner = getattr(owner, name)
    except Exception:
        return None
    return owner


def _status(error: BaseException | None) -> int | None:
    """httpx and requests; OpenAI and Anthropic; aiohttp and urllib."""
    found = (_attribute(error, *path) for path in (("response", "status_code"), ("status_code",), ("status",)))
    return next((int(status) for status in found if isinstance(status, int) and 400 <= status < 600), None)


def _body(error: BaseException | None) -> str:
    """Only if it has been read already: reading could block."""
    content = _attribute(error, "response", "_content")
    return content[:_MAX_BODY_BYTES].decode(errors="replace").strip() if isinstance(content, bytes) else ""


def _retry_after(error: BaseException | None) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    headers = _attribute(error, "response", "headers") or _attribute(error, "headers")
    items = headers.items() if hasattr(headers, "items") else ()
    value = next((str(value) for name, value in items if str(name).lower() == "retry-after"), "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
