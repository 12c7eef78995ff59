"""All that the process does for a while, as one run, with nothing recorded afterwards. For tests and experiments."""

from __future__ import annotations

import os

from .. import is_started, launch, link, options, scope, start, steps
from ..safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STORE_WAIT = 60.0


def prepare(store: str, config: str) -> None:
    """Put the hooks in place and start the collector, and record no more than before."""
    if not is_started():
        with guard("starting"):
            start()
            options.current.paused = True
    if not options.is_disabled():
        with guard("starting the collector"):
            link.ensure_collector()
            launch.start_collector(store, config and os.path.abspath(config))


class Capture:
    """No context is set, so it holds in threads and event loops that were there before."""

    def __init__(self, name: str) -> None:
        self._was_on, self._outer = is_started(), scope.everywhere
        self._run = scope.everywhere = scope.Run(name)
        self.runs: dict[str, None] = {}
        """The ids of those that had a step: its own, `record` blocks, and requests to a server in this process."""
        steps.observers.append(self._notice)
        start()

    def _notice(self, step: steps.Step, *_: object) -> None:
        if step.run:
            self.runs[step.run.id] = None

    def end(self) -> None:
        if not self._run.ended:
            scope.everywhere = self._outer
            steps.end_run(self._run)
            steps.observers.remove(self._notice)
            options.current.paused = not (self._was_on or options.current.stays_on)
            if options.current.paused:
                _stop_watching()

    def stored(self) -> dict[str, Any]:
        """The collector's answer, once it has stored all so far. Raises `OSError` if there is none."""
        if options.is_disabled():
            raise OSError(f"recording is turned off by {options.DISABLED_VARIABLE}")
        return link.ask({"ask": "flush"}, STORE_WAIT)


def _stop_watching() -> None:
    """A tool that was asked for and never ran would keep the profile hook on."""
    with guard("ending the watch"):
        from ..hooks.watch import listening, turns

        turns.close_all()
        listening.review()
