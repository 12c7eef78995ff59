"""Reconcile each request with the tokens that its server says it read. `docs/tokens.md` gives the method."""

from collections import defaultdict
from collections.abc import Sequence

from unsilent.ledger.reconcile.reading import Basis, Cut, Reading
from unsilent.ledger.reconcile.series import Series
from unsilent.model import Run, Settings, Step

__all__ = ["Basis", "Cut", "Reading", "Reconciler", "model_key"]


class Reconciler:
    """Built once for a file, so that a model's calls calibrate each other across runs. It counts only when asked."""

    def __init__(self, runs: Sequence[Run], settings: Settings) -> None:
        self._settings = settings
        self._calls: defaultdict[tuple[str, str, str], list[Step]] = defaultdict(list)
        self._previous: dict[Step, Step] = {}
        self._readings: dict[Step, Reading] = {}
        for run in runs:
            latest: dict[int | None, Step] = {}
            for step in run.calls:
                self._calls[model_key(step)].append(step)
                if step.thread in latest:
                    self._previous[step] = latest[step.thread]
                latest[step.thread] = step

    def reading(self, step: Step) -> Reading:
        """Raises `TokenizerUnavailable` if the model's configured tokenizer cannot be loaded."""
        if step not in self._readings:
            series = Series(self._calls[model_key(step)], self._previous, self._settings)
            self._readings |= {call: Reading(series, call) for call in series.known}
        return self._readings[step]


def model_key(step: Step) -> tuple[str, str, str]:
    """Calls with the same key share a tokenizer and, unless they ask for another, a window."""
    # Gemini's URL differs between streamed and plain calls, after a colon.
    url = step.endpoint.url.removesuffix(":streamGenerateContent").removesuffix(":generateContent")
    return step.endpoint.server, url, step.request.model if step.request else ""
