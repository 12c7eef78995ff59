"""The cells under a secret-named column of CSV, TSV, or a Markdown, printed or HTML table."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unsilent.text.redaction import values
from unsilent.text.redaction.escapes import BREAK, QUOTE, Span, compiled
from unsilent.text.redaction.names import Secrecy

_REACH = 1024
_DOUBLE = rb'\\{0,15}"'
_COMMA, _SEMICOLON, _TAB, _PIPE, _GAP = _DELIMITERS = (rb",", rb";", rb"(?:\t|\\{1,8}t)", rb"\|", rb"  ")
_HEADING = rb"(?:%s)?(?:[\w.\x80-\xff#/() -]|\\{1,8}u){0,64}(?:%s)?" % (_DOUBLE, _DOUBLE)
_LINE_START = rb"%s|(?:\A|[:\[(=] ?|, )%s|: |,%s(?=\w+[,;])" % (BREAK, QUOTE, _DOUBLE)
_ROW_END = rb"%s{1,2}(?:[ \t]{1,16}%s{1,2})?" % (BREAK, BREAK)
_RULE = rb"[ |+:=-]{3,}%s" % BREAK
_CHAR = rb"""(?:[^"\\\r\n]|\\{1,16}[^nr"\\])"""


class Heading(NamedTuple):
    """A secret name that may be a cell of a table's header."""

    start: int
    end: int
    secrecy: Secrecy


def columns(data: bytes, headings: Iterable[Heading]) -> Iterator[Span]:
    read_from = read_to = 0
    for heading in headings:
        if read_from <= heading.start < read_to or not (cells := _column(data, heading)):
            continue
        read_from, read_to = read_from if heading.start < read_to else cells[0][0], max(read_to, cells[-1][1])
        for cell in cells:
            first, last = values.before_cut(data, cell)
            if first < last and values.is_credential(data[first : min(last, first + values.JUDGED)], heading.secrecy):
                yield first, last


def _column(data: bytes, heading: Heading) -> list[Span]:
    start, end, _ = heading
    if data.endswith(b"<th>", 0, start):
        return list(_html_cells(data, start))
    if not (closing := compiled(BREAK + b"{1,2}").search(data, end, end + _REACH)):
        return []
    left = compiled(_LINE_START).split(data[max(0, start - _REACH) : end])[-1][: start - end]
    right = data[end : closing.start()].rstrip(b" ")
    for delimiter in _DELIMITERS:
        split = compiled(b"  +" if delimiter == _GAP else delimiter).split
        before, after = split(left), split(right)
        names = before + after
        if len(names) > 2 and not (before[-1] + after[0]).strip(b'\\" ') and _is_header(names, delimiter):
            return list(_body(data, closing.end(), delimiter, len(before) - 1, len(names) - 1))
    return []


def _is_header(names: list[bytes], delimiter: bytes) -> bool:
    if delimiter in (_COMMA, _SEMICOLON) and any(name.startswith(b" ") for name in names):
        # Two are the empty ends of the secret name. Lists in prose have longer items; in code, a last comma.
        return sum(len(name.split()) == 1 for name in names) == len(names) - 2 and _is_header(names, _TAB)
    return all(compiled(_HEADING).fullmatch(name.strip()) for name in names)


def _body(data: bytes, at: int, delimiter: bytes, column: int, count: int) -> Iterator[Span]:
    if rule := compiled(_RULE).match(data, at):
        at = rule.end()
    elif delimiter == _PIPE or (delimiter == _GAP and not data.startswith(b"0  ", at)):
        return  # only a rule, or the index that pandas prints, shows that this was a header
    quoted = rb"%s((?:%s|%s|%s)*?)%s" % (_DOUBLE, _CHAR, BREAK, _DOUBLE * 2, _DOUBLE)
    quoted += rb"(?=%s|%s|%s(?:[,}\]]|\Z)|\Z)" % (delimiter, BREAK, _DOUBLE)
    cell = compiled(rb" *(?:%s|((?:(?!%s)%s)*))(%s)?" % (quoted, delimiter, _CHAR, delimiter))
    while True:
        spans: list[Span] = []
        while len(spans) <= count and (found := cell.match(data, at)):
            first, last = found.span(1 if found[1] is not None else 2)
            spans.append((first, first + len(data[first:last].rstrip())))
            at = found.end()
            if found[3] is None:
                break
        if delimiter == _GAP and len(spans) > 1 and spans[-1][0] == spans[-1][1]:
            spans.pop()
        # A row with too few cells was cut short, or is a sentence after the table.
        is_sentence = len(spans) == 1 and compiled(rb"[\s\[(\x80-\xff]|\\u").search(data, *spans[0])
        if column < len(spans) <= count and not is_sentence:
            yield spans[column]
        if len(spans) != count or not (gap := compiled(_ROW_END).match(data, at)):
            return
        at = gap.end()


def _html_cells(data: bytes, start: int) -> Iterator[Span]:
    if (row := data.rfind(b"<tr", max(0, start - _REACH), start)) < 0:
        return
    column = len(compiled(rb"<th\b").findall(data, row, start)) - 1
    place = -1
    for tag in compiled(rb"""<(?:(tr\b|/?table)|t[dh]\b[^<>]{0,200}>((?:[^<"\\\r\n]|\\{1,16}[^"\\])*))""").finditer(
        data, start
    ):
        if tag[1] and tag[1] != b"tr":
            return
        if tag[1]:
            place = 0
        elif place >= 0:
            if place == column:
                yield tag.span(2)
            place += 1
