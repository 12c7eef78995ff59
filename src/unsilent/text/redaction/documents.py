"""Masking looks at bytes, not at structure. Here a body keeps its encoding, and JSON stays valid."""

import re
from collections.abc import Callable

import msgspec

from unsilent.text.jsontext import loads
from unsilent.text.redaction.escapes import BREAK, Span, compiled

_TOKEN = rb'"[^"\\]*(?:\\.[^"\\]*)*"|-?[0-9][0-9.eE+-]*'
_AFTER_NUMBER = rb"(?:[ \t\f\v]|%s){0,64}(?:,(?![^\W0-9tfnTFN])|[\]}]|\Z|\\{0,15}\"|\.\.\.)" % BREAK
_BEFORE_NUMBER = rb"""(?:["'] ?:|(\[|[0-9"'\]}le],))(?:[ \t\f\v]|%s)*\Z""" % BREAK
_LIST_REACH = 2048
_SAMPLE = 4096
_GB18030_MARKS = {1: "~", 2: "～", 4: "🔒"}


def is_number(data: bytes, span: Span) -> bool:
    """Whether these digits seem to be a number in JSON or Python, where a mark cannot stand."""
    start, end = span
    if not data[start:end].isdigit() or not compiled(_AFTER_NUMBER).match(data, end):
        return False
    if not (before := compiled(_BEFORE_NUMBER).search(data, max(0, start - 64), start)):
        return False
    floor = max(0, start - _LIST_REACH)
    return not before[1] or data.rfind(b"[", floor, start) > data.rfind(b"]", floor, start)


def is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        try:
            loads(data.decode("utf-8-sig", "surrogatepass"))
        except ValueError:
            return False
    return True


def still_json(original: bytes, masked: bytes) -> bytes:
    """`masked`, with the structure of `original` put back if a span ran over it."""
    if is_json(masked) or not is_json(original):
        return masked

    def mended(token: re.Match[bytes]) -> bytes:
        new = masked[token.start() : token.end()]
        if new == token[0] or is_json(new):
            return new
        if token[0].startswith(b'"'):
            return b'"%s"' % (b"~" * len(loads(token[0])))
        number = new.replace(b"~", b" ")
        return number if is_json(number) else b"0".rjust(len(new))

    return compiled(_TOKEN).sub(mended, original)


def foreign_encoding(data: bytes) -> str | None:
    """One in which secrets are spelt differently. Western code pages spell them as UTF-8 does."""
    if b"\0" in data[:_SAMPLE] or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
            return "utf-32-le" if data[0] else "utf-32-be"
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            return "utf-16-le" if data[0] == 0xFF else "utf-16-be"
        even, odd = data[:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
        if max(even, odd) > 2 * min(even, odd) + 1:
            return "utf-16-le" if odd > even else "utf-16-be"
    if not data.isascii():
        try:
            data.decode("utf-8", "surrogatepass")
        except UnicodeDecodeError as error:
            return "gb18030" if error.end < len(data) else None
    return None


def recoded(data: bytes, encoding: str, mask: Callable[[bytes], bytes]) -> bytes:
    """The guess may be wrong, so the bytes are also masked as they are."""
    errors = "surrogateescape" if encoding == "gb18030" else "surrogatepass"
    whole = len(data) - len(data) % {"gb1803": 1, "utf-16": 2, "utf-32": 4}[encoding[:6]]
    data = mask(data)
    try:
        text = data[:whole].decode(encoding, errors)
        masked = mask(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")
        if masked == text:
            return data
        if encoding == "gb18030" and len(masked) == len(text):
            masked = "".join(old if old == new else _as_wide(new, old) for old, new in zip(text, masked, strict=True))
        return masked.encode(encoding, errors) + data[whole:]
    except UnicodeError:
        return data


def _as_wide(new: str, old: str) -> str:
    """A mark is as wide in UTF-8 as what it hides. In GB18030 that may be a stray byte, or a letter of four."""
    has, needs = (len(char.encode("gb18030", "surrogateescape")) for char in (new, old))
    return new if has == needs else _GB18030_MARKS[needs]
