"""What a process remembers of the runs that it has sorted, so that new events cost no reading of the others."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from unsilent.formats.times import read_time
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

    def reached_by(self, runs: Sequence[SortedRun], earlier: Mapping[str, SortedRun]) -> set[str]:
        """Further runs that these may be part of. They were made of new events and the `earlier` ones."""
        unread = {self._runs[id].outline: id for id in self._runs.keys() - earlier.keys()}
        changes = {run.outline: _changed_since(run, earlier) for run in runs} if unread else {}
        news = {outline: since for outline, since in changes.items() if since is not None}
        if not news:
            return set()
        reached = within_reach(list(news), [*unread, *changes.keys() - news.keys()], min(news.values()))
        return {unread[outline] for outline in reached & unread.keys()}

    def remember(self, runs: Iterable[SortedRun]) -> None:
        for run in runs:
            self._runs[run.entry.id] = _Known((run.entry.last_seq, run.entry.events), _names(run.own), run.outline)
        with_texts = [known.outline for known in self._runs.values() if known.outline.threads]
        for outline in sorted(with_texts, key=lambda outline: outline.latest)[:-_RUNS_WITH_TEXTS]:
            outline.drop_texts()


def go_by_order(events: Sequence[Stored]) -> bool:
    """What has no trace and no lane, and is no call of the gateway's, is placed by all that came before it."""
    heads = (stored.event.head for stored in events)
    return not all(head.get("trace") or head.get("lane") or head.get("kind") == "http" for head in heads)


def _changed_since(run: SortedRun, earlier: Mapping[str, SortedRun]) -> float | None:
    """One that has lost a step to another run may belong elsewhere as a whole."""
    had = set(earlier[run.entry.id].own) if run.entry.id in earlier else set()
    if not had or not had.issubset(run.own):
        return run.outline.earliest
    added = (stored.event.head for stored in run.own if stored not in had)
    return min((read_time(head.get("started") or head.get("ended")) or 0.0 for head in added), default=None)


def _names(events: Sequence[Stored]) -> set[int]:
    heads = [stored.event.head for stored in events]
    return {
        hash(name) for field in ("id", "parent", "group", "trace") for head in heads if (name := as_id(head.get(field)))
    }
