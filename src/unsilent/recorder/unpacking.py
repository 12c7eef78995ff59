"""Frames from a probe's socket, as events."""

from collections.abc import Iterator

from unsilent.model import Event
from unsilent.recorder.probe.frames import MAX_BODY_BYTES, PREFIX_BYTES, sizes
from unsilent.text.jsontext import loads

MAX_FRAME_BYTES = 4 * MAX_BODY_BYTES


class Unpacker:
    """For one connection."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, data: bytes | memoryview) -> Iterator[Event]:
        """Raises `ValueError` on anything that is no frame, after which the connection is of no use."""
        pending = self._pending
        pending += data
        while len(pending) >= PREFIX_BYTES:
            head_size, bodies_size = sizes(pending)
            end = PREFIX_BYTES + head_size + bodies_size
            if end > MAX_FRAME_BYTES:
                raise ValueError(f"a frame of {end:,} bytes is over the limit of {MAX_FRAME_BYTES:,}")
            if len(pending) < end:
                return
            with memoryview(pending) as view:
                event = _event(view, PREFIX_BYTES + head_size, end)
            del pending[:end]
            yield event


def _event(frame: memoryview, position: int, end: int) -> Event:
    head = loads(bytes(frame[PREFIX_BYTES:position]))
    listed = head.pop("bodies", {}) if isinstance(head, dict) else None
    if not isinstance(listed, dict) or not all(type(size) is int and size >= 0 for size in listed.values()):
        raise ValueError("a frame's head must be an object that lists the sizes of its bodies")
    if position + sum(listed.values()) != end:
        raise ValueError("a frame's bodies do not have the sizes that its head gives")
    bodies = {}
    for name, size in listed.items():
        bodies[name] = bytes(frame[position : position + size])
        position += size
    return Event(head, bodies)
