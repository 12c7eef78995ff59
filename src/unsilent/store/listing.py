"""Runs with their results, a page at a time."""

import time
from collections.abc import Sequence

from unsilent.formats.events import read_events
from unsilent.store import rows
from unsilent.store.entries import RUN_COLUMNS, RunEntry, entries_of, mentions
from unsilent.store.labelling import result_of
from unsilent.store.part import Part, Place, cursor_at, page_size, place_of, where
from unsilent.store.results import LABEL_CHARS, Filter, Listed, Page
from unsilent.text.folding import fold

PAGE_RUNS = 50
SEARCH_SECONDS = 1.0
_QUICK_RUNS, _DEEP_RUNS = 500, 20
_LABELS = ("severity", "rule", "signature", "layer", "tool", "model")
_NAMED_BY_USERS = ("tool", "model")
_RARE_TAGS = ("id", "user", "session", "request_id")
_WITH_RESULTS = "LEFT JOIN results ON results.run = runs.id"


class Listing(Part):
    """`Store.listing`."""

    def page(self, wanted: Filter | None = None, cursor: str | None = None, *, seconds: float = SEARCH_SECONDS) -> Page:
        """The runs that ended last come first. A search for `text` stops after about `seconds`. Raises `BadCursor`."""
        wanted, place = wanted or Filter(), place_of(cursor)
        limit = page_size(PAGE_RUNS if wanted.limit is None else wanted.limit)
        if wanted.text:
            self._sort(0)
            return self._search(wanted, place, limit, time.monotonic() + seconds)
        with self._reading():
            found = self._next(wanted, place, limit + 1)
            listed = self._listed([id for _, id, _ in found[:limit]])
        return Page(listed, cursor_at(found[limit - 1][:2]) if len(found) > limit else None)

    def one(self, run: str) -> Listed | None:
        """By its whole id. `Store.find` takes the start of one."""
        with self._reading() as database:
            return next(iter(self._listed([database.indexable(run)])), None)

    def changed_between(self, after: int, last: int, limit: int) -> list[Listed]:
        """The active runs whose `last_seq` is in that range, in its order. It sorts no new events."""
        statement = (
            "SELECT id FROM runs WHERE last_seq > ? AND last_seq <= ? AND active + 0 = 1 ORDER BY last_seq LIMIT ?"
        )
        with self._database.reading():
            return self._listed([id for (id,) in self._database.query(statement, [after, last, limit])])

    def changed(self) -> str:
        """Differs from the last time if a run, a result or a sheet was added, changed or removed."""
        with self._reading() as database:
            return str(database.counter("changes"))

    def _search(self, wanted: Filter, place: Place, limit: int, deadline: float) -> Page:
        text = self._sought(wanted.text or "")
        words, step = fold(text), _DEEP_RUNS if wanted.deep else _QUICK_RUNS
        found: list[Listed] = []
        searched = 0
        while True:
            with self._database.reading():
                candidates = self._next(wanted, place, step + 1, words)
                likely = [id for _, id, has_words in candidates[:step] if wanted.deep or has_words != 0]
                listed = {run.entry.id: run for run in self._listed(likely)}
            for number, (ended, id, has_words) in enumerate(candidates[:step], 1):
                place, searched = (ended, id), searched + 1
                if id in listed and (has_words or self._mentions(listed[id].entry, text, words, wanted.deep)):
                    found.append(listed[id])
                if number < len(candidates) and (len(found) == limit or (wanted.deep and time.monotonic() > deadline)):
                    return Page(found, cursor_at(place), searched)
            if len(candidates) <= step or time.monotonic() > deadline:
                return Page(found, cursor_at(place) if len(candidates) > step else None, searched)

    def _mentions(self, entry: RunEntry, text: str, words: bytes, deep: bool) -> bool:
        if not deep:
            return bool(words) and words in fold(entry.title)
        with self._database.reading():
            events = [stored.event for stored in rows.of_run(self._database, entry.id)]
        return mentions(read_events(events)[0], text)

    def _next(
        self, wanted: Filter, place: Place, limit: int, words: bytes = b""
    ) -> list[tuple[float, str, int | None]]:
        """The end and id of each run; and whether its result has the words, or None if it has no result."""
        labels = self._labels(wanted)
        conditions = self._conditions(wanted, is_narrow=bool(labels))
        tables, order, values = "runs", ("runs.ended", "runs.id"), list(conditions.values())
        tests = [where(conditions)]
        if labels and not any(getattr(wanted, tag) for tag in _RARE_TAGS):
            tables, order = "labels AS first CROSS JOIN runs", ("first.ended", "first.run")
            tests.append("runs.id = first.run AND first.kind = ? AND first.value = ? AND first.ended >= ?")
            values += [*labels.pop(0), float("-inf") if wanted.since is None else wanted.since]
        for label in labels:
            tests.append("EXISTS (SELECT 1 FROM labels WHERE run = runs.id AND kind = ? AND value = ?)")
            values += label
        has_words = "(SELECT instr(words, ?) FROM results WHERE run = runs.id)" if words else "0"
        statement = (
            f"SELECT runs.ended, runs.id, {has_words} FROM {tables} WHERE {' AND '.join(tests)} "
            f"AND ({order[0]}, {order[1]}) < (?, ?) ORDER BY {order[0]} DESC, {order[1]} DESC LIMIT ?"
        )
        return self._database.query(statement, [*[words] * bool(words), *values, *place, limit])

    def _labels(self, wanted: Filter) -> list[tuple[str, str]]:
        """The rarest first."""
        given = [(kind, value) for kind in _LABELS if (value := getattr(wanted, kind))]
        labels = [
            (kind, self._database.indexable((self._masked(value) if kind in _NAMED_BY_USERS else value)[:LABEL_CHARS]))
            for kind, value in given
        ]
        statement = "SELECT amount FROM totals WHERE kind = ? AND grain = 0 AND start = 0 AND value = ?"
        return sorted(labels, key=lambda label: self._database.value(statement, label) or 0) if labels[1:] else labels

    def _listed(self, ids: Sequence[str]) -> list[Listed]:
        records = self._database.among(f"SELECT {RUN_COLUMNS}, result FROM runs {_WITH_RESULTS} WHERE id IN (?)", ids)
        pairs = zip(entries_of(records), records, strict=True)
        listed = {entry.id: Listed(entry, result_of(record[-1])) for entry, record in pairs}
        return [listed[id] for id in ids if id in listed]
