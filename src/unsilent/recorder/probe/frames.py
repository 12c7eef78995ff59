"""An event on the socket: two lengths, a JSON head that lists the bodies' sizes, and the bodies."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

PREFIX_BYTES = 8
MAX_BODY_BYTES = 64 << 20

_encode = json.JSONEncoder(
    separators=(",", ":"), check_circular=False, default=lambda value: f"<{type(value).__name__}>"
).encode


def pack(head: Mapping[str, Any], bodies: Mapping[str, bytes] | None = None) -> bytes:
    blobs = bodies.values() if bodies else ()
    if bodies:
        head = {**head, "bodies": {name: len(body) for name, body in bodies.items()}}
    text = _encode(head).encode()
    return b"".join([len(text).to_bytes(4, "big"), sum(map(len, blobs)).to_bytes(4, "big"), text, *blobs])


def sizes(prefix: bytes | bytearray) -> tuple[int, int]:
    """Of the head, and of all the bodies."""
    return int.from_bytes(prefix[:4], "big"), int.from_bytes(prefix[4:PREFIX_BYTES], "big")
