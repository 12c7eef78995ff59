"""What an experiment says on standard error while it runs."""

import os
import sys

from unsilent.text.terminal import clipped, padded, printable, width

_WIDTH = 24
_ANY_ROOM = 1000


def tell(text: str) -> None:
    _write(printable(text) + "\n")


class Progress:
    """A bar, on a terminal or in a notebook."""

    def __init__(self, label: str, *, quiet: bool) -> None:
        self._is_shown = not quiet and bool("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()))
        self._label, self._drawn = printable(label), 0
        self.done = self.total = 0

    def draw(self, note: str = "") -> None:
        if self._is_shown:
            total, room = max(self.total, self.done, 1), _room()
            size = min(_WIDTH, room // 3)
            bar = ("#" * (size * self.done // total)).ljust(size, "-")
            line = clipped(f"{self._label} [{bar}] {self.done:,}/{total:,} {note}", room)
            _write(f"\r{padded(line, self._drawn)}")
            self._drawn = width(line)

    def clear(self) -> None:
        if self._drawn:
            _write(f"\r{' ' * self._drawn}\r")
            self._drawn = 0


def _room() -> int:
    """A line that wraps cannot be drawn over."""
    try:
        return (os.get_terminal_size(sys.stderr.fileno()).columns or _ANY_ROOM) - 1
    except (AttributeError, OSError, ValueError):
        return _ANY_ROOM


def _write(text: str) -> None:
    if sys.stderr:
        sys.stderr.write(text)
        sys.stderr.flush()
