"""Diagnosed runs, kept in memory so that only a run's first view waits for its check."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from unsilent.diagnosis import diagnose_run
from unsilent.diagnosis.memory import Memory, recalled
from unsilent.entry_points import described
from unsilent.model import Step
from unsilent.report.review import Review
from unsilent.report.views import RunViews

MOST_HELD, MOST_BYTES = 32, 256 << 20
_ALWAYS_HELD = 2
"""However large: a comparison needs two."""


class Diagnosed:
    def __init__(
        self, review: Review, id: str, damaged: Sequence[str], bytes_of: Callable[[Step], str | None] = lambda _: None
    ) -> None:
        errors: dict[str, Exception] = {}
        self.diagnosis = review.diagnosis = diagnose_run(review.ledger, errors)
        self.crashes = [f"the rule {rule} crashed: {described(error)}" for rule, error in errors.items()]
        self.id, self._views = id, RunViews(review, [*damaged, *self.crashes], id, bytes_of)
        self._lock = threading.RLock()

    @contextmanager
    def viewed(self, fixes: Memory | None) -> Iterator[RunViews]:
        """By one thread at a time."""
        with self._lock:
            self._views.review.diagnosis = recalled(self.diagnosis, fixes) if fixes else self.diagnosis
            yield self._views


class Held:
    """One stored run, or the runs of one file. Those who ask while it is being made wait, and share it."""

    def __init__(self, version: Hashable) -> None:
        self.version, self.expires, self.bytes = version, math.inf, 0
        self.runs: list[Diagnosed] = []
        self.making = threading.Lock()

    def is_of(self, version: Hashable) -> bool:
        return self.version == version and time.monotonic() <= self.expires


class Holder:
    """The most recently used. Any thread may use it, and several projects may share it."""

    def __init__(self) -> None:
        self._held: OrderedDict[Hashable, Held] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Held | None:
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
            return self._held.get(key)

    def made(self, key: Hashable, version: Hashable, make: Callable[[Held], None]) -> Held:
        """`make` fills it in, unless this version is held already."""
        with self._lock:
            held = self._held.pop(key, None)
            if not held or not held.is_of(version):
                held = Held(version)
            self._held[key] = held
        try:
            with held.making:
                if not held.runs:
                    make(held)
        finally:
            with self._lock:
                if not held.runs and self._held.get(key) is held:  # or what could not be read would push out the rest
                    del self._held[key]
                while len(self._held) > _ALWAYS_HELD and self._is_full():
                    self._held.popitem(last=False)
        return held

    def _is_full(self) -> bool:
        return len(self._held) > MOST_HELD or sum(held.bytes for held in self._held.values()) > MOST_BYTES
