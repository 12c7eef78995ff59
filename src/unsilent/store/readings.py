"""Events that were read to be sorted, kept for their check so that they are read once."""

import time
from collections.abc import Sequence

from msgspec import Struct

from unsilent.formats.events import read_events
from unsilent.model import Step
from unsilent.store.rows import Stored

MOST_BYTES = 128 << 20
_HEAD_BYTES = 2000
_KEPT_SECONDS = 120.0
"""By then another worker has checked the run."""


class Reading(Struct, eq=False):
    events: Sequence[Stored]
    steps: list[Step]
    problems: list[str]


class Kept(Struct):
    events: Sequence[Stored]
    reading: Reading | None
    """None if they were read with those of other runs, which tell of each other."""


def reading_of(events: Sequence[Stored]) -> Reading:
    return Reading(events, *read_events([stored.event for stored in events]))


class Readings:
    """By run. When it is full it takes no more, since the oldest are checked first."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Kept, int, float]] = {}
        self._bytes = 0

    def put(self, run: str, kept: Kept) -> None:
        self.take(run)
        size = sum(_HEAD_BYTES + sum(map(len, stored.event.bodies.values())) for stored in kept.events)
        if self._bytes + size <= (MOST_BYTES if kept.reading else MOST_BYTES // 8):  # events alone save little
            self._kept[run], self._bytes = (kept, size, time.monotonic()), self._bytes + size

    def take(self, run: str) -> Kept | None:
        """Only once: a check changes the steps."""
        kept, size, _ = self._kept.pop(run, (None, 0, 0.0))
        self._bytes -= size
        return kept

    def drop_old(self) -> None:
        long_ago = time.monotonic() - _KEPT_SECONDS
        while (oldest := next(iter(self._kept), None)) is not None and self._kept[oldest][2] < long_ago:
            self.take(oldest)
