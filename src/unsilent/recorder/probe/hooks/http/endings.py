"""How far a stream has got. Only a line that looks like one is parsed."""

from __future__ import annotations

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OPEN, ANSWERED, ENDED = range(3)
"""`ANSWERED`: a stop reason or an error came, and token counts or an end marker may follow."""

CUES = (b"[DONE]", b"true", b"json", b"_stop", b"complete", b".failed")
"""A line that means `ENDED` holds one of these."""

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed")
# Inside a JSON string a quote has a backslash before it, so the model's own words do not match.
_SIGN = re.compile(
    rb'"(?:finish_?[rR]eason": ?"(?!null"|")|stop_?[rR]eason": ?"|(?:done|stop)": ?true|error"|jsonrpc"|blockReason"'
    rb'|message_stop"|response\.(?:completed|incomplete|failed)")'
)


def has_ended(lines: bytes) -> bool:
    return ENDED in map(_state_after, lines.splitlines())


def is_answered(stream: bytes) -> bool:
    return any(_state_after(line) != OPEN for line in reversed(stream.splitlines()))


def _state_after(line: bytes) -> int:
    data = line.removeprefix(b"data:").strip()
    if data == b"[DONE]":
        return ENDED
    if not _SIGN.search(data):
        return OPEN
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):  # one line of an array that is laid out over many, or Bedrock's binary
        return ANSWERED
    return _state_after_event(event) if isinstance(event, dict) else ANSWERED


def _state_after_event(event: dict[str, Any]) -> int:
    if "jsonrpc" in event:
        return ENDED if "result" in event or "error" in event else OPEN
    if event.get("type") in _LAST_EVENTS or event.get("done") is True or event.get("stop") is True:
        return ENDED
    holder = event["output"] if isinstance(event.get("output"), dict) else event  # DashScope's own API
    reason = _field_of_any(holder.get("choices"), "finish_reason") or holder.get("finish_reason")
    reason = reason or _field_of_any(event.get("candidates"), "finishReason")
    has_stopped = reason not in (None, "", "null") or event.get("type") in ("message_delta", "error")
    return ANSWERED if has_stopped or event.get("error") or "promptFeedback" in event else OPEN


def _field_of_any(items: object, field: str) -> object:
    found = (item.get(field) for item in items if isinstance(item, dict)) if isinstance(items, list) else ()
    return next(filter(None, found), None)
