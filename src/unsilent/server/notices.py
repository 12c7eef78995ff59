"""What the server left out or could not do."""

import sys
import threading
from collections import Counter

from unsilent.text.terminal import printable

_MOST_KINDS = 100


class Notices:
    """Each is shown when it first happens, and counted after that. Any thread may add one."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, text: str, count: int = 1) -> None:
        with self._lock:
            if text not in self.counts and len(self.counts) >= _MOST_KINDS:
                text = "further problems are only counted"
            is_new = text not in self.counts
            self.counts[text] += count
        if is_new:
            _say(text)

    def show_totals(self) -> None:
        with self._lock:
            counts = self.counts.copy()
        for text, count in counts.items():
            if count > 1:
                _say(f"{text} ({count:,} in all)")


def _say(text: str) -> None:
    try:
        print(f"unsilent: {printable(text)}", file=sys.stderr, flush=True)
    except (OSError, ValueError):  # a closed terminal must not fail a call
        return
