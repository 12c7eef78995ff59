"""Where the gateway may send a request. Nothing in a request can name another place."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from msgspec import Struct
from yarl import URL

from unsilent.remote.proxies import proxy_for

_NAMED = re.compile(r"([^=/:]*)=(.*)", re.DOTALL)
# `v1` holds the OTLP routes. Paths that start with an underscore are kept for routes of our own.
_NAME = re.compile(r"(?!v1$)[A-Za-z0-9][A-Za-z0-9_-]*")
_PLAIN_TARGET = re.compile(r"/[^\x00-\x20\x7f#]*")
# Servers differ in what ends a segment, and some ignore what follows the dots.
_CLIMBING = re.compile(r"[/\\]\.\.[.\s]*(?:[/\\;?#\x00]|$)")
_PRINTABLE = "".join(map(chr, range(0x21, 0x7F)))
_DECODINGS = 4


class BadUpstream(ValueError):
    """The text says what was expected."""


class BadTarget(ValueError):
    """The text says what was expected."""


class Upstream(Struct, frozen=True):
    name: str
    """Empty for the one that takes every other path."""
    url: URL
    proxy: URL | None = None

    @property
    def prefix(self) -> str:
        return f"/{self.name}" if self.name else ""


def parse_upstreams(specs: Iterable[str]) -> list[Upstream]:
    """From `URL` or `NAME=URL`. The unnamed one comes last."""
    upstreams: dict[str, Upstream] = {}
    for spec in specs:
        named = _NAMED.fullmatch(spec)
        name, address = named.groups() if named else ("", spec)
        if named and not _NAME.fullmatch(name):
            raise BadUpstream(f"{name!r} cannot name an upstream; expected letters, digits, - or _, and not v1")
        if name in upstreams:
            raise BadUpstream(
                f"two upstreams are named {name!r}" if name else "only one upstream may have no name; use NAME=URL"
            )
        url = _base_url(address)
        upstreams[name] = Upstream(name, url, _proxy_for(url))
    return sorted(upstreams.values(), key=lambda upstream: not upstream.name)


def resolve(upstreams: Sequence[Upstream], target: str) -> tuple[Upstream, URL] | None:
    """`target` is as the request line has it. Raises `BadTarget`."""
    if not _PLAIN_TARGET.fullmatch(target):
        raise BadTarget("expected a path; give the gateway's address to the client as its base URL, not as a proxy")
    if not target.isascii():
        target = quote(target, safe=_PRINTABLE, errors="surrogateescape")
    path, mark, query = target.partition("?")
    if _climbs(path):
        raise BadTarget("a path may not contain `..`")
    for upstream in upstreams:
        if path == upstream.prefix or path.startswith(upstream.prefix + "/"):
            rest, base = path[len(upstream.prefix) :], upstream.url.raw_path
            # The base URL itself is the whole address of an MCP server, whose closing slash matters.
            full = base if path == (upstream.prefix or "/") else base.rstrip("/") + rest
            return upstream, URL(f"{upstream.url.origin()}{full}{mark}{query}", encoded=True)
    return None


def _climbs(path: str) -> bool:
    for _ in range(_DECODINGS):
        if _CLIMBING.search(path):
            return True
        if (decoded := unquote(path)) == path:
            return False
        path = decoded
    return True


def _base_url(address: str) -> URL:
    """Errors do not repeat the address, which may hold a key."""
    try:
        url = URL(address.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BadUpstream("an upstream must be a URL such as https://api.openai.com/v1 or http://localhost:11434")
    if url.user or url.password or url.query_string or url.fragment:
        raise BadUpstream("an upstream cannot have a password, a query or a fragment; the client sends those")
    return url


def _proxy_for(url: URL) -> URL | None:
    """aiohttp can read the variables too, but then also adds credentials from `.netrc` to each request."""
    for scheme in (url.scheme, "all"):
        if address := proxy_for(scheme, url.host or "", url.port):
            break
    else:
        return None
    try:
        proxy = URL(address)
    except ValueError:
        proxy = URL()
    if proxy.scheme not in ("http", "https") or not proxy.host:
        raise BadUpstream(
            f"{scheme.upper()}_PROXY is not an HTTP proxy, and the gateway can use no other kind; "
            f"set {url.scheme.upper()}_PROXY to one, or add {url.host} to NO_PROXY"
        )
    return proxy
