"""Masking looks at bytes, not at structure. Here JSON is kept valid."""

import re

import msgspec

from unsilent.text.jsontext import loads
from unsilent.text.redaction.escapes import BREAK, Span, compiled

_TOKEN = rb'"[^"\\]*(?:\\.[^"\\]*)*"|-?[0-9][0-9.eE+-]*'
_AFTER_NUMBER = rb"(?:\s|%s){0,64}(?:[,\]}]|\Z|\\{0,15}\"|\.\.\.)" % BREAK
_BEFORE_NUMBER = rb"""(?:["'] ?:|([\[,]))(?:\s|%s)*\Z""" % BREAK
_LIST_REACH = 2048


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
