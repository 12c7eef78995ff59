"""The cells under a secret-named column of CSV, TSV, or a Markdown, printed or HTML table."""

from collections.abc import Iterator

from unsilent.text.redaction import values
from unsilent.text.redaction.escapes import BREAK, ELLIPSIS, Span, compiled
from unsilent.text.redaction.names import Secrecy

_REACH = 1024
_DOUBLE = rb'\\{0,15}"'
_TAB = rb"(?:\t|\\{1,8}t)"
_DELIMITERS = (rb",", rb";", _TAB, rb" *\| *", rb"  +")
_HEADING = rb"""(?:[\w.\x80-\xff#/()-]|\\{1,8}u| (?=\w))"""
_RULE = rb"[ |+:=-]{3,}%s" % BREAK
_CHAR = rb"""(?:[^"\\\r\n]|\\{1,16}[^nr"\\])"""


def column(data: bytes, start: int, after: int, secrecy: Secrecy) -> Iterator[Span]:
    """If `data[start:after]` is a cell of a table's header."""
    if data.endswith(b"<th>", 0, start):
        spans = _html_cells(data, start)
    else:
        spans = (span for delimiter in _DELIMITERS for span in _cells(data, start, after, delimiter))
    for first, last in spans:
        if cut := compiled(ELLIPSIS).search(data, first, last):
            last = cut.start()
        if first < last and values.is_credential(data[first : min(last, first + values.JUDGED)], secrecy):
            yield first, last


def _cells(data: bytes, start: int, after: int, delimiter: bytes) -> Iterator[Span]:
    heading = rb"(?:%s)?%s{0,64}(?:%s)?" % (_DOUBLE, _HEADING, _DOUBLE)
    rest = compiled(rb"(?:%s)?((?:%s%s){0,64}?) *%s+" % (_DOUBLE, delimiter, heading, BREAK))
    if not (closing := rest.match(data, after, after + _REACH)):
        return
    line = compiled(rb"%s|(?<![\\,;])\"(?![,;])" % BREAK).split(data[max(0, start - _REACH) : start])[-1]
    before = compiled(delimiter).split(line.lstrip(b" "))
    count = len(before) + len(compiled(delimiter).findall(closing[1]))
    if count < 2 or before[-1].strip(b'\\"') or not all(compiled(heading).fullmatch(cell) for cell in before):
        return
    at = closing.end()
    rule = compiled(_RULE).match(data, at)
    is_delimited = delimiter in _DELIMITERS[:3]
    if is_delimited and (b" " in (line[-1:], data[after + 1 : after + 2]) or closing[1].endswith((b",", b";"))):
        return  # a list in prose or code
    if rule:
        at = rule.end()
    elif not is_delimited and not (delimiter == _DELIMITERS[-1] and compiled(rb"0  ").match(data, at)):
        return
    index = not rule and not is_delimited  # pandas prints no name over its index
    yield from _rows(data, at, delimiter, len(before) - 1 + index, count + index)


def _rows(data: bytes, at: int, delimiter: bytes, column: int, count: int) -> Iterator[Span]:
    quoted = rb"%s((?:%s|%s%s)*?)%s(?=%s|%s|%s|\Z)" % (*(_DOUBLE, _CHAR), *[_DOUBLE] * 3, delimiter, BREAK, _DOUBLE)
    plain = rb"((?:(?!%s)%s)*)" % (delimiter.replace(b" *", b" ?"), _CHAR)
    cell = compiled(rb" *(?:%s|%s)(%s)?" % (quoted, plain, delimiter))
    while True:
        spans = []
        while found := cell.match(data, at):
            first, last = found.span(1 if found[1] is not None else 2)
            spans.append((first, first + len(data[first:last].rstrip())))
            at = found.end()
            if found[3] is None:
                break
        # A row with too few cells was cut short, or is a sentence after the table.
        if column < len(spans) <= count and (len(spans) > 1 or not compiled(rb"\s|^\[").search(data[slice(*spans[0])])):
            yield spans[column]
        if len(spans) != count or not (gap := compiled(BREAK + b"{1,2}").match(data, at)):
            return
        at = gap.end()


def _html_cells(data: bytes, start: int) -> Iterator[Span]:
    floor = max(0, start - _REACH)
    column = len(compiled(rb"<th\b").findall(data, max(floor, data.rfind(b"<tr", floor, start)), start)) - 1
    place = -1
    for tag in compiled(rb"""<(?:(tr\b|/?table)|t[dh]\b[^<>]{0,200}>([^<"\r\n]*))""").finditer(data, start):
        if tag[1] and tag[1] != b"tr":
            return
        if tag[1]:
            place = 0
        elif place >= 0:
            if place == column:
                yield tag.span(2)
            place += 1
