"""The few lines of a stream that cannot wait for its end. The program pays for this with every chunk."""

from __future__ import annotations

from ...calls import TOOL_CUES
from ...frames import MAX_BODY_BYTES
from . import endings

_CUES = tuple(dict.fromkeys(TOOL_CUES + endings.CUES))
_CHAT_CUES = (b"all", b"[DONE]")
"""All that the commonest API needs."""


class UrgentLines:
    def __init__(self, path: str = "") -> None:
        self._cues = _CHAT_CUES if path.endswith("/chat/completions") else _CUES
        self._begun = bytearray()

    def feed(self, data: bytes) -> bytes:
        """The lines that this piece completes, if any of them may ask for a tool or end the stream."""
        if self._begun or data[-1:] != b"\n":
            if not (end := max(data.rfind(b"\n"), data.rfind(b"\r")) + 1):
                self._begun += data if len(self._begun) < MAX_BODY_BYTES else b""
                return b""
            data, self._begun = bytes(self._begun) + data[:end], bytearray(data[end:])
        for cue in self._cues:
            if data.find(cue) >= 0:  # `in` takes twice as long
                return data
        return b""
