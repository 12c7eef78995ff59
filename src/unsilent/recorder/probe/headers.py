"""What an incoming request's headers say about its run."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TAG_HEADERS = {
    "user": ("x-unsilent-user", "x-user-id"),
    "session": ("x-unsilent-session", "x-session-id"),
    "request_id": ("x-request-id",),
    "release": ("x-unsilent-release",),
}
"""For each tag, the first header that has a value counts."""
TRACE_HEADER = "traceparent"
_HEX = "0123456789abcdef"


def tags_from(get_header: Callable[[str], str | None]) -> dict[str, str]:
    """`get_header` is given names in lower case."""
    tags = {}
    for tag, names in TAG_HEADERS.items():
        for name in names:
            if value := (get_header(name) or "").strip():
                tags[tag] = value
                break
    return tags


def trace_from(value: str | None) -> str | None:
    """The trace id in a W3C `traceparent`, if that is valid. Versions after 00 may have more parts."""
    parts = (value or "").strip().lower().split("-")
    if [len(part) for part in parts[:4]] != [2, 32, 16, 2] or "".join(parts[:4]).strip(_HEX):
        return None
    version, trace, parent = parts[:3]
    if version == "ff" or (version == "00" and len(parts) > 4):
        return None
    return trace if trace.strip("0") and parent.strip("0") else None
