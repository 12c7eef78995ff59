"""Where the value of a secret-named field ends, and whether it is a credential at all."""

from unsilent.text.redaction.escapes import BREAK, ELLIPSIS, QUOTE, Span, compiled, depth
from unsilent.text.redaction.names import Secrecy

JUDGED = 128
"""Only the start of a value decides, so a long one costs nothing to turn down."""

_REMARK = rb"(?:\[|\(|<|\xef\xbc\x88|\\{1,8}uff08)[^\"'\n]{0,60}?(?i:truncat|omitted|%s)" % b"|".join(
    form
    for word in ("截断", "省略")
    for form in (word.encode(), word.encode("unicode_escape").replace(b"\\", b"\\\\+"))
)
_QUOTED_END = rb"""(?<!\\)(\\*)(["'])|[\r\n]|%s|%s""" % (ELLIPSIS, _REMARK)
_CUT_END = rb"%s|[\s\[(<]|\xef\xbc\x88|\\{1,8}uff08" % BREAK
# Chinese text follows a value with no space between them.
_BARE = rb"""(?:[^\s"'`\\,;&|<>()\[\]{}.\x7f-\xff]|\.(?=\w)|\\{1,7}/|[&;](?=\w{1,32}(?![\w=.-])))+"""
_LINE = rb"""(?:[^\r\n"'`\\.\x7f-\xff]|\.(?!\.\.)|\\{1,7}/|(?<==)(\\{0,7})"[^"\r\n\\]{0,512}\1"(?=[,;] ))+"""
_LINE_END = rb"[ \t]*(?:\Z|%s|%s|%s)|[;&]" % (BREAK, QUOTE, ELLIPSIS)
_SCHEME = rb"(?i:bearer|basic|token|digest|negotiate|bot|api-?key|aws4-hmac-sha256)(?: +|\Z)"
_NO_SECRET = (
    rb"(?i:null|none|nil|true|false|undefined|self|str|string|int|bool|boolean|bytes|any|text|optional|required|secretstr"
    rb"|n/a|empty|not[-_ ](?:needed|set)|\[?_*(?:redacted|filtered|hidden|masked)_*\]?|your[-_ ].*)"
    rb"|[*.\s-]*|\$\{.*|\$[A-Z_]+|\{\{.*|\{[\w.]*\}|<[\w -]*>|\[[A-Za-z ]*\]|%s|-----BEGIN.*|[\w-]{0,12}\*{3,}\w{0,4}"
)
_RESOURCE = rb"[a-z]+(?:[-/][a-z]+)+(?:-v?[0-9]{1,4})?"
_CODE = rb"[A-Za-z]*(?:[_.][A-Za-z]+)+|[a-z]+(?:[A-Z][a-z]{2,})+|(?i:password|passwd|pwd|token|key|apikey)"


def quoted(data: bytes, start: int, opening: bytes) -> Span:
    """The text from `start`, which follows the quote `opening`, without any remark on a cut."""
    level = depth(len(opening) - 1)
    end, is_closed = len(data), False
    for stop in compiled(_QUOTED_END).finditer(data, start):
        if stop[2] == opening[-1:]:
            # Python escapes an apostrophe, and JSON then doubles only the backslash.
            own = depth(len(stop[1])) if stop[2] == b'"' else len(stop[1])
            if own > (level if stop[2] == b'"' else len(opening) - 1):
                continue
            is_closed = own == level or stop[2] == b"'"
            end = stop.end() - min(2**own, len(stop[0]))
        elif stop[2] == b"'" or (stop[2] and not compiled(rb"\s?(?:[,}\]]|\Z)").match(data, stop.end())):
            continue
        else:
            end = stop.start()
        break
    if not is_closed:
        start = after_scheme(data, start, end)
        if cut := compiled(_CUT_END).search(data, start, end):
            end = cut.start()
    return start, end


def before_cut(data: bytes, span: Span) -> Span:
    """Findings depend on the remark that software leaves where it cut, so that must not be masked with the value."""
    cut = compiled(rb"%s|%s| ?%s" % (ELLIPSIS, BREAK, _REMARK)).search(data, *span)
    return (span[0], cut.start()) if cut else span


def bare(data: bytes, start: int, secrecy: Secrecy, limit: int | None = None) -> Span | None:
    """A value with no quotes around it."""
    found = compiled(_LINE if secrecy == "header" else _BARE).match(data, start, start + (limit or len(data)))
    return (start, start + len(found[0].rstrip())) if found else None


def after_scheme(data: bytes, start: int, end: int) -> int:
    scheme = compiled(_SCHEME).match(data, start, end)
    return scheme.end() if scheme else start


def is_credential(value: bytes, secrecy: Secrecy) -> bool:
    if secrecy == "kept":
        return True
    if compiled(_NO_SECRET).fullmatch(value):
        return False
    if secrecy == "vault":
        return not compiled(_RESOURCE).fullmatch(value)
    return secrecy != "maybe" or looks_random(value)


def looks_random(value: bytes) -> bool:
    if value.startswith(b"~~~"):
        return True
    if len(value) < 16 or not compiled(rb"[\w+=%-](?:[\w+/=%.-]|\\+/)*").fullmatch(value):
        return False
    return len(compiled(rb"[0-9][A-Za-z]|[a-z][A-Z](?![a-z]{2})").findall(value)) >= 2


def is_code_or_prose(data: bytes, span: Span, is_tight: bool) -> bool:
    """For a bare value: `password: str`, `key=load_key()`, `reset your password: click here`."""
    value = data[span[0] : span[1]]
    if data.startswith((b"(", b"["), span[1]) and compiled(rb"[A-Za-z_][\w.]*").fullmatch(value):
        return not compiled(_REMARK).match(data, span[1])
    if compiled(_CODE).fullmatch(value):
        return True
    return value.isalpha() and not is_tight and not compiled(_LINE_END).match(data, span[1])
