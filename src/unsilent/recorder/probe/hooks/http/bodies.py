"""What is kept of a request's or a response's body."""

from __future__ import annotations

import re

from ...frames import MAX_BODY_BYTES
from ...interruptions import is_interruption
from . import decoding

_VECTOR_START = re.compile(rb'\[(?=\s*-?\d)|"embedding":\s*"')
_MIN_VECTOR_BYTES = 32
MAX_OPENING_BYTES = 64 << 10


class Body:
    """Gathers the pieces that go by, without their content encoding."""

    def __init__(self, name: str, encoding: str | None = None) -> None:
        self.problem = ""
        """Why the body cannot be given."""
        self._name, self._encoding = name, encoding
        self._data = bytearray()
        self._decoder: decoding.Decoder | None = None

    def add(self, chunk: bytes) -> bytes:
        """Returns the piece decoded."""
        if self.problem:
            return b""
        if self._encoding:
            try:
                self._decoder = self._decoder or decoding.Decoder(self._encoding)
                chunk = self._decoder.feed(chunk)
            except Exception as error:  # each library has an error of its own
                self.lose(f"the {self._name} could not be decoded from `{self._encoding}`")
                if is_interruption(error):
                    raise
                return b""
        self._data += chunk
        if len(self._data) > MAX_BODY_BYTES:
            self.lose(f"the {self._name} has more than {MAX_BODY_BYTES:,} bytes, which is the most that is recorded")
        return chunk

    def lose(self, problem: str) -> None:
        self.problem = problem
        self._data = bytearray()

    def so_far(self) -> bytes:
        return bytes(self._data)


class Opening(Body):
    """The start of a text. Of an error that is enough, and nobody asked for more."""

    def add(self, chunk: bytes) -> bytes:
        if self.problem:
            return b""
        chunk = super().add(chunk)
        if b"\0" in self._data:
            self.lose(f"the {self._name} is not text")
        elif len(self._data) > MAX_OPENING_BYTES:
            del self._data[MAX_OPENING_BYTES:]
            self.problem = f"only the first {MAX_OPENING_BYTES:,} bytes of the {self._name} are recorded"
        return chunk


def dimensions_in(body: bytes) -> int | None:
    """Of the first vector of an embedding response. In base64, a number takes four bytes."""
    if not (found := _VECTOR_START.search(body)):
        return None
    is_list = found[0] == b"["
    vector = body[found.end() : body.find(b"]" if is_list else b'"', found.end())]
    return vector.count(b",") + 1 if is_list else len(vector.replace(b"\\", b"").rstrip(b"=")) * 3 // 16


def without_vectors(body: bytes) -> bytes:
    """An embedding response with each vector left empty. Only the text between vectors meets the pattern."""
    kept, start, position, bracket, quote = [], 0, 0, -1, -1
    while found := _VECTOR_START.search(body, position):
        position = found.end()
        bracket = bracket if bracket >= position else _next(body, b"]", position)
        quote = quote if quote >= position else _next(body, b'"', position)
        end = bracket if found[0] == b"[" else quote
        if position + _MIN_VECTOR_BYTES <= end <= quote and end < len(body):
            kept.append(body[start:position])
            start = position = end
    return b"".join([*kept, body[start:]])


def _next(body: bytes, mark: bytes, position: int) -> int:
    found = body.find(mark, position)
    return len(body) if found < 0 else found
