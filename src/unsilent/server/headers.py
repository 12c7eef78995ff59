"""Which headers pass through the gateway."""

from collections.abc import Iterable

from multidict import CIMultiDict

OUR_PREFIX = "x-unsilent-"
MAX_HEADER_BYTES = 65536

# `Expect` was answered by the gateway, and `Host` names it.
_THIS_HOP_ONLY = frozenset(
    {
        "connection",
        "expect",
        "host",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)


def end_to_end(raw: Iterable[tuple[bytes, bytes]]) -> CIMultiDict[str]:
    """In their order and spelling."""
    headers: CIMultiDict[str] = CIMultiDict()
    spellings: dict[str, str] = {}
    named_by_connection: list[str] = []
    for raw_name, raw_value in raw:
        name, value = raw_name.decode("latin-1"), raw_value.decode("utf-8", "replace")
        lowered = name.lower()
        if lowered == "connection":
            named_by_connection += value.split(",")
        elif lowered not in _THIS_HOP_ONLY and not lowered.startswith(OUR_PREFIX):
            # aiohttp keeps a repeated header only if it is spelled the same way each time.
            headers.add(spellings.setdefault(lowered, name), value)
    for name in named_by_connection:
        headers.popall(name.strip(), None)
    return headers
