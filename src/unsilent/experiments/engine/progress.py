"""What an experiment says on standard error while it runs."""

import sys

from unsilent.text.terminal import printable

_WIDTH = 24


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
            total = max(self.total, self.done, 1)
            bar = ("#" * (_WIDTH * self.done // total)).ljust(_WIDTH, "-")
            line = f"{self._label} [{bar}] {self.done:,}/{total:,} {note}"
            _write(f"\r{line.ljust(self._drawn)}")
            self._drawn = len(line)

    def clear(self) -> None:
        if self._drawn:
            _write(f"\r{' ' * self._drawn}\r")
            self._drawn = 0


def _write(text: str) -> None:
    if sys.stderr:
        sys.stderr.write(text)
        sys.stderr.flush()
