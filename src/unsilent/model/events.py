"""What recorders send and the store keeps. `docs/events.md` gives the fields."""

from typing import Any

from msgspec import Struct


class Event(Struct, gc=False):
    """A step, or the start or the end of one. Events with one `id` are one step."""

    head: dict[str, Any]
    bodies: dict[str, bytes] = {}
    """Whatever may be large, as it was seen: a request, a stream, a tool's result."""
