"""What a process remembers of the runs that it has sorted, so that new events cost no reading of the others."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from unsilent.protocols.values import as_id
from unsilent.store.rows import Stored
from unsilent.store.sorting import SortedRun
from unsilent.threads.reach import Outline, within_reach

Mark = tuple[int, int]
"""A run's `last_seq` and `events`, which differ once another process has changed it."""
_RUNS_WITH_TEXTS = 32


class _Known(Struct):
    mark: Mark
    names: set[int]
    outline: Outline


class Recent:
    """Of one origin."""

    def __init__(self) -> None:
        self._runs: dict[str, _Known] = {}

    def needed(self, runs: Mapping[str, Mark], news: Sequence[Stored]) -> set[str]:
        """Those of the origin's recent runs that it does not know as they are, or that these events name."""
        self._runs = {id: known for id, known in self._runs.items() if runs.get(id) == known.mark}
        names = _names(news)
        return {id for id in runs if id not in self._runs or not names.isdisjoint(self._runs[id].names)}

    def reached_by(self, changed: Sequence[SortedRun], read: Iterable[str]) -> set[str]:
        """The runs besides those that were read which the changed ones may be part of."""
        others = {self._runs[id].outline: id for id in self._runs.keys() - read}
        return {others[outline] for outline in within_reach([run.outline for run in changed], list(others))}

    def remember(self, runs: Iterable[SortedRun]) -> None:
        for run in runs:
            self._runs[run.entry.id] = _Known((run.entry.last_seq, run.entry.events), _names(run.own), run.outline)
        with_texts = [known.outline for known in self._runs.values() if known.outline.threads]
        for outline in sorted(with_texts, key=lambda outline: outline.latest)[:-_RUNS_WITH_TEXTS]:
            outline.drop_texts()


def go_by_order(events: Sequence[Stored]) -> bool:
    """What is neither in a trace nor a call of the gateway's is placed by all that came before it."""
    heads = (stored.event.head for stored in events)
    return any("lane" in head or not (head.get("trace") or head.get("kind") == "http") for head in heads)


def _names(events: Sequence[Stored]) -> set[int]:
    heads = [stored.event.head for stored in events]
    return {
        hash(name) for field in ("id", "parent", "group", "trace") for head in heads if (name := as_id(head.get(field)))
    }
