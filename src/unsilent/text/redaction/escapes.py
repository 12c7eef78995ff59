"""Secrets are found and masked in raw bytes, under any number of layers of JSON or Python escaping."""

import re
from bisect import bisect_left, bisect_right
from functools import cache
from typing import AnyStr

Span = tuple[int, int]

_compile = cache(re.compile)


def compiled(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Patterns are compiled on first use, so that importing this package is quick."""
    return _compile(pattern, flags)


BREAK = rb"(?:[\r\n]|\\{1,8}[rn])"
QUOTE = rb"""\\{0,15}["']"""
ELLIPSIS = rb"(?:\.\.\.|\xe2\x80\xa6|\\{1,8}u2026)"
CUT = rb"(?:\Z|%s|%s|%s| ?[\[(<]|\xef\xbc\x88|\xe3\x80\x90|\\{1,8}u(?:ff08|3010))" % (ELLIPSIS, BREAK, QUOTE)
"""What follows a text that was cut short: its end, or a remark on the cut."""

ASCII_ESCAPES = rb"(?<!\\)(\\+)u(00(?!5[cC])[2-7][0-9a-fA-F])"
ALL_ESCAPES = rb"(?<!\\)(\\+)(?:u([0-9a-fA-F]{4})|([nrt/]))"
_ESCAPE_BEHIND = rb"(?<=\\[nrtbf])|(?<=\\u[0-9a-fA-F]{4})|(?<=\\x[0-9a-f]{2})|(?<=%[0-9A-F]{2})"
_ESCAPE_BODY = rb"u[0-9a-fA-F]{4}|x[0-9a-f]{2}|[nrtbf]"
_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"/": b"/"}
_BACKSLASH = ord("\\")


def starts_word(data: bytes, at: int) -> bool:
    """The `n` of `\\n` is no part of the word after it."""
    return not at or not data[at - 1 : at].isalnum() or compiled(_ESCAPE_BEHIND).match(data, at) is not None


def run_start(data: bytes, end: int, members: bytes, limit: int) -> int:
    """Where the run of `members` that ends at `end` starts, at most `limit` back and never inside an escape."""
    floor = max(0, end - limit)
    start = floor + len(data[floor:end].rstrip(members))
    if start and data[start - 1] == _BACKSLASH and (escape := compiled(_ESCAPE_BODY).match(data, start, end)):
        return escape.end()
    return start


def is_cut(data: bytes, at: int) -> bool:
    return compiled(CUT).match(data, at) is not None


def depth(backslashes: int) -> int:
    """In how many strings a quote lies: each layer of escaping turns n backslashes before it into 2n + 1."""
    return (backslashes ^ (backslashes + 1)).bit_length() - 1


class Unescaped:
    """`data` with some escapes decoded, and the way back from a place in that to the place in `data`."""

    def __init__(self, data: bytes, escapes: bytes) -> None:
        self._places: list[int] = []
        self._shifts = [0]
        self.data = compiled(escapes).sub(self._decode, data)

    def _decode(self, escape: re.Match[bytes]) -> bytes:
        char = chr(int(escape[2], 16)).encode("utf-8", "surrogatepass") if escape[2] else _LETTERS[escape[3]]
        if char == b'"':
            char = b"\\" * (2 * len(escape[1]) - 1) + char
        self._places.append(escape.start() - self._shifts[-1])
        self._shifts.append(self._shifts[-1] + len(escape[0]) - len(char))
        return char

    def original(self, span: Span) -> Span:
        start, end = span
        before, inside = bisect_left(self._places, start), bisect_right(self._places, end - 1)
        return start + self._shifts[before], end + self._shifts[inside]
