"""Values that are credentials because of the name they stand under, in JSON, YAML, code, URLs, options or prose."""

import string
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from unsilent.text.redaction import values
from unsilent.text.redaction.escapes import BREAK, QUOTE, Span, compiled, run_start
from unsilent.text.redaction.names import CHINESE, COMPOUNDS, LONG_WORDS, SHORT_WORDS, Names, Secrecy
from unsilent.text.redaction.tables import Heading

_NAME_BYTES = (string.ascii_letters + string.digits + "_-.").encode()
_SPACE = rb"(?:[ \t]|%s){0,64}" % BREAK
_IS = b"|".join(
    form for word in "是为" for form in (word.encode(), rb"\\{1,8}u%04x" % ord(word))
)  # fmt: skip
_COLON = rb"(?:\xef\xbc\x9a|\\{1,8}uff1a)"
_LINK = b"|".join(
    (
        rb"(?P<keyed>%s\]?[ \t]{0,8}(?::%s|=>?(?!=)[ \t]{0,8}))" % (QUOTE, _SPACE),
        rb"(?P<tight>=(?![= ]))",
        rb"(?P<loose>(?:\*\*)?[ \t]{0,32}(?::=|:(?!:)|=>|=(?!=)|%s)(?:\*\* )?[ \t]{0,32}(?:str = )?)" % _COLON,
        # {"name": "DB_PASSWORD", "value": "..."}, and the attributes of OTLP
        rb"(?P<listed>%s,%s%s[vV]alue%s: ?(?:\{%s%sstring_?[vV]alue%s: ?)?)"
        % ((QUOTE, _SPACE, QUOTE, QUOTE, _SPACE, QUOTE, QUOTE)),
        rb"(?P<paired>%s,%s(?=b?%s))" % (QUOTE, _SPACE, QUOTE),
        rb"(?P<element>>)",
        rb"(?P<said>(?: is:? | ?(?:%s)(?::|%s)? ?))" % (_IS, _COLON),
        rb"(?P<spaced> )",
    )
)
_OPENING = rb"(?:SecretStr\(|[bru])?(%s|`)" % QUOTE
_AFTER_A_STRING = rb"[\s,:;)\]}+]|\\{1,8}[nr]|\Z"
# With no closing tag it was cut short, or is a blank in a usage line: `login <password> --save`.
_ELEMENT = rb'[^<"\r\n]{1,4096}(?=<\\{0,7}/)|\w[^<"\s\\]*'
_LIST_OPENING = rb"\[%s(?=%s)" % (_SPACE, QUOTE)
_NEXT_ITEM = rb"%s,%s(?=%s)" % (QUOTE, _SPACE, QUOTE)
_NAMED_BY_CONTEXT = ("key", "sig", "signature")
_PATH = rb"(?:%s)?(?:\\*/|[A-Z]:)" % QUOTE
_CELL_END = rb'(?:\\{0,15}")?(?:[,;]| ?(?:[\t\r\n]|\\{1,8}[nrt])| ?\||  |</th)'
_NAME_ENDS = ('"', "'", "\\", "=", ":", ">", " =", " :", " is", "：", "是", "为", " 是", "*")
_COMPOUND_ENDS = (" ", ",", ";", "\t", "\r", "\n", "<", "|")


class Fields:
    """Finds the values to mask or, with `kept`, those that the user exempted."""

    def __init__(self, names: Names, kept: bool = False) -> None:
        self._names, self._kept = names, kept

    def triggers(self) -> Iterator[tuple[bytes, Callable[[bytes, int, int], Iterator[Span | Heading]]]]:
        for name in sorted({*LONG_WORDS, *CHINESE, *self._names.own_words()}):
            if name.isascii():
                yield name.encode(), partial(self._find, "", 0)
                continue
            escaped = name.encode("unicode_escape")
            for form in (name.encode(), *(escaped.replace(b"\\", b"\\" * n)[n - 1 :] for n in (1, 2, 4))):
                yield form, partial(self._find, name, 0)
        for name in SHORT_WORDS:
            for end in _NAME_ENDS:
                yield (name + end).encode(), partial(self._find, "", len(end.encode()))
        for name, end in product(COMPOUNDS, _COMPOUND_ENDS):
            yield (name + end).encode(), partial(self._find, "", len(end))

    def _find(self, word: str, overhang: int, data: bytes, start: int, after: int) -> Iterator[Span | Heading]:
        """`data[start:after]` may end a name, `overhang` bytes ago. `word` is its text, if that is not in ASCII."""
        after -= overhang
        if word:
            opening, name = start, word
        else:
            opening = run_start(data, start, _NAME_BYTES, 64)
            if not overhang and (tail := compiled(rb"[\w-]{1,12}").match(data, after)):
                after = tail.end()
            name = data[opening:after].decode("latin-1")
        secrecy = self._names.secrecy(name)
        if (secrecy == "none" and name.lower() not in _NAMED_BY_CONTEXT) or (secrecy == "kept") != self._kept:
            return
        link = compiled(_LINK).match(data, after)
        kind = link.lastgroup or "" if link else ""
        before = data[max(0, opening - 8) : opening]
        if secrecy == "none":
            if before.lower().endswith((b"api ", b"secret ", b"access ")):
                secrecy = "maybe" if kind == "said" else "secret"
            elif kind == "tight" and before.endswith((b"?", b"&", b"&amp;")):
                secrecy = "maybe"
            else:
                return
        elif link and name.lower() == "pwd" and not compiled(_PATH).match(data, link.end()):
            secrecy = "secret"
        if link:
            yield from _values(data, link.end(), kind, secrecy, name, before)
        if kind in ("", "paired", "spaced") and compiled(_CELL_END).match(data, after):
            yield Heading(opening, after, secrecy)


def _values(data: bytes, at: int, link: str, secrecy: Secrecy, name: str, before: bytes) -> Iterator[Span]:
    is_option = name.startswith("--")
    if link == "element":
        if before.endswith((b"<", b":")) and (text := compiled(_ELEMENT).match(data, at)):
            yield from _judged(data, values.before_cut(data, text.span()), secrecy)
        return
    if link in ("spaced", "paired") and not is_option and secrecy != "kept":
        # Words in a sentence, or two names in a list, unless the second could be nothing but a key.
        if link == "spaced" or secrecy != "header" or not before.rstrip(b"b\\\"'").endswith((b"(", b"[")):
            secrecy = "maybe"
        if link == "spaced" and name.lower() in ("token", "tokens"):
            return
    if is_option and compiled(rb"(?:%s)?-" % QUOTE).match(data, at):
        return
    if link == "keyed" and (items := compiled(_LIST_OPENING).match(data, at)):
        yield from _items(data, items.end(), secrecy)
    elif quote := compiled(_OPENING).match(data, at):
        # In `input("password: ")` the quote closes a string.
        is_like_the_name = link in ("keyed", "listed", "paired") and _last_quote(data, at) == quote[1]
        if is_like_the_name or not compiled(_AFTER_A_STRING).match(data, quote.end()):
            yield from _quoted(data, quote.end(), quote[1], secrecy)
    elif link in ("keyed", "listed") and (number := compiled(rb"[0-9]{4,}(?![\w.])").match(data, at)):
        if data[at - 3 : at] != b"   ":  # the mark of a number
            yield from _judged(data, number.span(), secrecy)
    elif link not in ("keyed", "listed"):
        yield from _bare(data, at, link, secrecy, is_option)


def _last_quote(data: bytes, at: int) -> bytes:
    return [b"", *compiled(QUOTE).findall(data, max(0, at - 96), at)][-1]


def _items(data: bytes, at: int, secrecy: Secrecy) -> Iterator[Span]:
    while quote := compiled(QUOTE).match(data, at):
        span = values.quoted(data, quote.end(), quote[0])
        if secrecy in ("header", "kept") or b" " not in data[span[0] : span[1]]:  # else a form's list of complaints
            yield from _judged(data, span, secrecy)
        if not (following := compiled(_NEXT_ITEM).match(data, span[1])):
            return
        at = following.end()


def _quoted(data: bytes, at: int, quote: bytes, secrecy: Secrecy) -> Iterator[Span]:
    if quote == b"`":
        if text := compiled(rb'[^`"\s\\]{1,4096}(?=`)').match(data, at):
            yield from _judged(data, text.span(), secrecy)
        return
    start, end = values.quoted(data[at : at + values.JUDGED], 0, quote)
    if any(_judged(data, (at + start, at + end), secrecy)):
        yield from _judged(data, values.quoted(data, at, quote), secrecy)


def _bare(data: bytes, at: int, link: str, secrecy: Secrecy, is_option: bool) -> Iterator[Span]:
    start = values.after_scheme(data, at, at + values.JUDGED)
    has_scheme = secrecy == "header" and start > at
    if secrecy == "header" and not compiled(rb"[\w.~-]{1,64}=").match(data, start):
        secrecy = "secret" if has_scheme else "maybe"
    if not (span := values.bare(data, start, secrecy, values.JUDGED)):
        return
    value = data[start : span[1]]
    if link == "said" and (value.rstrip(b"?!:").isalpha() or len(value) < 6):
        return
    if (
        secrecy in ("secret", "vault")
        and not has_scheme
        and values.is_code_or_prose(data, span, link == "tight" or is_option)
    ):
        return
    if values.is_credential(value, secrecy):
        yield values.bare(data, start, secrecy) or span


def _judged(data: bytes, span: Span, secrecy: Secrecy) -> Iterator[Span]:
    start, end = values.after_scheme(data, *span), span[1]
    if start < end and values.is_credential(data[start : min(end, start + values.JUDGED)], secrecy):
        yield start, end
