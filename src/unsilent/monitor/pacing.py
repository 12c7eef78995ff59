"""When a worker sorts new events into runs."""

from time import monotonic

from unsilent.store import Store

RESTS_PER_SORT = 4
LONGEST_REST_SECONDS = 3.0


class Pace:
    """A run that grows is read whole by each sort. Resting in proportion leaves most of the time to the checks."""

    def __init__(self, store: Store) -> None:
        self._store, self._began, self._next = store, 0.0, float("-inf")

    def sort(self, *, at_once: bool = False) -> float:
        """If it is time to. Returns for how many seconds events may have been arriving unseen."""
        now = monotonic()
        if now < self._next and not at_once:
            return now - self._began
        has_caught_up, ended = self._store.checks.sort(), monotonic()
        self._began = now
        self._next = ended + min(RESTS_PER_SORT * (ended - now), LONGEST_REST_SECONDS) * has_caught_up
        return 0.0
