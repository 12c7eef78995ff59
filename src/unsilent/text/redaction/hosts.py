"""Names and addresses that tell of a private network. Loopback, ports and paths tell nothing, and stay."""

import string
from collections.abc import Iterator

from unsilent.text.redaction.escapes import Span, compiled, run_start, starts_word

SUFFIXES = (".internal", ".intranet", ".corp", ".lan", ".localdomain", ".home.arpa", ".svc", ".local")
NETWORKS = ("10.", "172.", "192.168.", "100.")

_HOST_BYTES = (string.ascii_letters + string.digits + ".-~").encode()
_HOST_END = rb"(?![\w(-]|\.\w)"
_OCTET = rb"(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])"
_PRIVATE = (
    rb"(?:10\.%s|172\.(?:1[6-9]|2[0-9]|3[01])|192\.168|100\.(?:6[4-9]|[7-9][0-9]|1[01][0-9]|12[0-7]))(?:\.%s){2}"
    rb"(?!\w|\.[0-9])" % (_OCTET, _OCTET)
)
_SHORT_HOST = rb"""(?:[^\s/"'\\@]{1,384}@)?([A-Za-z~][\w~-]{1,62})(?:(:[0-9]{2,5})(?![\w@])|/)"""
_SAME_EVERYWHERE = (b"host.docker", b"gateway.docker", b"host.containers", b"localhost", b"metadata.google")
# Findings depend on which server answered, and its address is one way to know.
_SOFTWARE = rb"(?i)ollama|llama[.-]?cpp|vllm|litellm|deepseek|dashscope|openrouter"


def under(is_certain: bool, data: bytes, at: int, after: int) -> Iterator[Span]:
    """The host that ends in the suffix `data[at:after]`. Code has such endings too: `threading.local`."""
    start = run_start(data, at, _HOST_BYTES, 253)
    start = at - len(data[start:at].rpartition(b"..")[2].lstrip(b".-"))
    name = data[start:at]
    if not name or name.lower() in _SAME_EVERYWHERE or not compiled(_HOST_END).match(data, after):
        return
    is_address = data[max(0, start - 2) : start].endswith((b"//", b"@")) or compiled(rb":[0-9]").match(data, after)
    if is_certain or is_address or compiled(rb"[0-9~-]|\.svc\b").search(name):
        yield from _without_software(data, start, at)


def own(data: bytes, at: int, after: int) -> Iterator[Span]:
    """A host or domain that the user named, with whatever is under it."""
    start = run_start(data, at, _HOST_BYTES, 253) if data[at - 1 : at] == b"." else at
    start = at - len(data[start:at].rpartition(b"..")[2].lstrip(b".-"))
    if starts_word(data, at) and data[at - 1 : at] != b"-" and compiled(_HOST_END).match(data, after):
        yield from _without_software(data, start, after)


def in_url(data: bytes, at: int, after: int) -> Iterator[Span]:
    """A host with no dot resolves only on its own network."""
    if not (host := compiled(_SHORT_HOST).match(data, after)) or host[1].lower() == b"localhost":
        return
    if host[2] or data[max(0, at - 5) : at].endswith((b"http", b"https")):
        yield from _without_software(data, *host.span(1))


def address(data: bytes, at: int, after: int) -> Iterator[Span]:
    is_version = data[at - 1 : at] == b"." and data[at - 2 : at - 1].isdigit()
    if not is_version and starts_word(data, at) and (found := compiled(_PRIVATE).match(data, at)):
        yield found.span()


def _without_software(data: bytes, start: int, end: int) -> Iterator[Span]:
    edges = [start, *(edge for name in compiled(_SOFTWARE).finditer(data, start, end) for edge in name.span()), end]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        if part := compiled(rb"[^.-](?:.*[^.-])?").search(data, first, last):
            yield part.span()
