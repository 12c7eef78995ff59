"""Ask an OpenAI-style stream for its token counts, and hide the chunk that carries them."""

from __future__ import annotations

import json

_ROUTES = ("/chat/completions", "/v1/completions")
_ASKING = b',"stream_options":{"include_usage":true}'
_EVENT_FIELDS = (b"event:", b"id:", b"retry:")
_MAX_HELD_BYTES = 1 << 20


def with_usage(path: str, body: bytes) -> bytes | None:
    """The body that asks for usage. None if it is no streamed chat request, or says itself whether it wants usage."""
    if not path.partition("?")[0].rstrip("/").endswith(_ROUTES) or b'"stream"' not in body:
        return None
    try:
        request = json.loads(body.decode())
    except (ValueError, RecursionError):
        return None
    if not isinstance(request, dict) or request.get("stream") is not True:
        return None
    if "stream_options" not in request:
        end = body.rindex(b"}")
        return body[:end] + _ASKING + body[end:]
    given = {} if request["stream_options"] is None else request["stream_options"]
    if not isinstance(given, dict) or "include_usage" in given:
        return None
    request["stream_options"] = {**given, "include_usage": True}
    return json.dumps(request, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


class UsageFilter:
    """Passes server-sent events on, except one with usage and no choices.

    It goes by lines, because some servers put no blank line between events. A whole line of data is never held.
    """

    def __init__(self) -> None:
        self._line = bytearray()
        self._fields = bytearray()
        """The lines before an event's data, which share its fate."""
        self._hiding = False
        self._hid_last_line = False
        self._after_return = False
        self._gave_up = False

    def feed(self, chunk: bytes) -> bytes:
        if self._gave_up or not chunk:
            return chunk
        passed = bytearray()
        if self._after_return and chunk.startswith(b"\n"):  # the second half of a line break
            chunk = chunk[1:]
            if not self._hid_last_line:
                (self._fields or passed).extend(b"\n")
        self._after_return = chunk.endswith(b"\r")
        for piece in chunk.splitlines(keepends=True):
            self._line += piece
            if piece.endswith((b"\n", b"\r")):
                passed += self._take_line()
        if len(self._line) + len(self._fields) > _MAX_HELD_BYTES:  # this is no stream of chat events
            self._gave_up = True
            passed += self.end()
        return bytes(passed)

    def end(self) -> bytes:
        passed = self._take_line() if self._line else b""
        return passed + self._take_fields()

    def _take_line(self) -> bytes:
        line = bytes(self._line)
        self._line.clear()
        if line.startswith(b"data:"):
            self._hid_last_line = self._hiding = _is_usage_only(line[5:])
            fields = self._take_fields()
            return b"" if self._hiding else fields + line
        self._hid_last_line = False
        if line.startswith(_EVENT_FIELDS) or (self._fields and line.startswith(b":")):
            self._fields += line
            return b""
        if self._hiding and not line.strip():
            self._hid_last_line, self._hiding = True, False
            self._fields.clear()
            return b""
        return self._take_fields() + line

    def _take_fields(self) -> bytes:
        fields = bytes(self._fields)
        self._fields.clear()
        return fields


def _is_usage_only(data: bytes) -> bool:
    if b'_tokens"' not in data:
        return False
    try:
        chunk = json.loads(data)
    except (ValueError, RecursionError):
        return False
    return isinstance(chunk, dict) and bool(chunk.get("usage")) and not (chunk.get("choices") or chunk.get("error"))
