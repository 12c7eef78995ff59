"""Bringing the log up to date with the store."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from msgspec.structs import replace

from unsilent.audit.entries import Entry, Sighting, risk_digest, sightings_in, sightings_kept, unreadable
from unsilent.audit.index import index_of
from unsilent.audit.log import AuditLog, Head, Link
from unsilent.audit.shared import log_of
from unsilent.model import Settings
from unsilent.store import Listed, RunEntry, Store, StoreError
from unsilent.store.database import BUSY_SECONDS
from unsilent.story.risks.gates import differences
from unsilent.text.jsontext import parsed

BRIEF_SECONDS = 1.0
_BRIEF_EVENTS = 5000
_MOST_TRIED = 100
_RUNS_AT_ONCE = 500
Limits = Callable[[], AbstractContextManager[object]]
"""Is entered for each run. If it raises, as on a time-out, the run is logged as unreadable."""


class MustBeRead(Exception):
    """The log cannot go on from the results of checks alone."""


def catch_up_briefly(store: Store, settings: Settings) -> None:
    """At the end of another command, which must neither wait nor fail for it. `audit` and `rm` do what is left."""
    with suppress(StoreError):
        bring_up_to_date(store, settings, BRIEF_SECONDS)


def is_behind(store: Store, settings: Settings) -> bool:
    return bool(store.listing.changed_between(_seen_to(log_of(store), store, settings), store.sorted_seq(), 1))


def bring_up_to_date(
    store: Store,
    settings: Settings,
    seconds: float | None = None,
    *,
    limits: Limits | None = nullcontext,
    patience: float = 0,
) -> int:
    """Returns the event up to which all runs are in the log. No lock is held while a run is read.

    `patience`: for one who works beside the workers, and leaves it to them to sort and read a run for so many seconds.
    With `limits=None` it reads no run, and raises `MustBeRead` where it would have to.
    """
    log, began = log_of(store), time.monotonic()
    if not patience:
        store.sort()
    seen_to, last = _seen_to(log, store, settings), store.sorted_seq()
    with store.database.using("read"):
        awaited_after = store.database.now() - patience if patience else math.inf
    sightings: list[Sighting] = []
    written_to, is_whole = seen_to, False
    # An inherited call is known as such only if it is written with the run that made it, which may end later.
    may_pause = True
    for number, listed in enumerate(_changed(store, seen_to, last), 1):
        if number > 1 and seconds is not None and time.monotonic() - began > seconds:
            break
        run, kept = listed.entry, sightings_kept(listed.result, settings) if listed.result else None
        if kept is None or listed.is_stale:
            is_dear = seconds is not None and run.events > _BRIEF_EVENTS
            if is_dear or (may_pause and run.received > awaited_after and _may_wait(listed, kept)):
                break
            if limits is None:
                raise MustBeRead
            kept = _sightings(store, run, settings, limits)
        sightings += kept
        seen_to, may_pause = run.last_seq, may_pause and not any(one.is_inherited for one in kept)
        if may_pause and number % _RUNS_AT_ONCE == 0:
            _write(log, store, settings, sightings, seen_to, seconds or BUSY_SECONDS)
            sightings, written_to = [], seen_to
    else:
        is_whole = True
    if seen_to > written_to:
        _write(log, store, settings, sightings, seen_to, seconds or BUSY_SECONDS)
    return last if is_whole else seen_to


def _changed(store: Store, after: int, last: int) -> Iterator[Listed]:
    while some := store.listing.changed_between(after, last, _RUNS_AT_ONCE):
        yield from some
        after = some[-1].entry.last_seq


def _may_wait(listed: Listed, kept: list[Sighting] | None) -> bool:
    """A run that never pauses is never checked as it stands. So only while it has had no high-risk call."""
    return listed.result is None or kept == []


def _seen_to(log: AuditLog, store: Store, settings: Settings) -> int:
    head = log.head() or Head()
    return head.seen_to if head.basis == risk_digest(settings, store.key) and (not head.number or log.exists()) else 0


def _write(
    log: AuditLog, store: Store, settings: Settings, sightings: Sequence[Sighting], seen_to: int, seconds: float
) -> None:
    with log.locked(seconds):
        head = log.head() or Head()
        last = Link(number=head.number, hash=head.hash)
        if sightings:
            (index := index_of(store)).catch_up(log)
            # If lines are gone, the chain goes on from where it was, so that the gap stays in sight.
            last = index.last if index.last.number > head.number else last
            if news := list(_news(sightings, index.calls(log, sightings))):
                last = log.append(news, last)
        log.set_head(Head(number=last.number, hash=last.hash, seen_to=seen_to, basis=risk_digest(settings, store.key)))


def _sightings(store: Store, run: RunEntry, settings: Settings, limits: Limits) -> list[Sighting]:
    try:
        with limits():
            return list(sightings_in(store, run, settings))
    except StoreError:
        raise
    except Exception as error:  # one such run must not stop `rm` for ever, nor go without a trace
        return [unreadable(run, error)]


def _news(sightings: Sequence[Sighting], calls: dict[str, Entry]) -> Iterator[Entry]:
    by_id: dict[object, list[str]] = {}
    for entry in calls.values():
        by_id.setdefault((entry.call_id, entry.tool), []).append(entry.call)
    for sighting in sorted(sightings, key=lambda sighting: sighting.is_inherited):
        entry = sighting.entry
        known, namesakes = calls.get(entry.call), by_id.setdefault((entry.call_id, entry.tool), [])
        if known is None and sighting.is_inherited:
            earlier = (calls[call] for call in reversed(namesakes[-_MOST_TRIED:]))
            known = next((other for other in earlier if _is_one_call(other, entry)), None)
            entry = _continued(known, entry) if known else entry
        elif known and known.run != entry.run:
            entry = _continued(known, entry)
        elif known and entry.seen_to <= known.seen_to and (known.result != "unknown" or entry.result == "unknown"):
            continue  # another process has read as much of the run, or more
        if known is None or _gist(entry) != _gist(known):
            namesakes += [entry.call] * (known is None)
            calls[entry.call] = entry
            yield entry


def _is_one_call(known: Entry, later: Entry) -> bool:
    """Of two with one id, which some servers use again. A tool's step has defaults that the history lacks."""
    if known.run == later.run or (known.user and later.user and known.user != later.user):
        return False
    one, other = parsed(known.arguments), parsed(later.arguments)
    if isinstance(one, dict) and isinstance(other, dict):
        return later.approval == "changed" or not differences(one, other)
    return known.arguments == later.arguments


def _gist(entry: Entry) -> object:
    return entry.arguments, entry.approval, entry.approved_by, entry.result, entry.violation


def _continued(known: Entry, later: Entry) -> Entry:
    """A later run may hold the decision or the result. Mostly it only has the call in its history."""
    is_decided = later.approval in ("approved", "denied", "changed", "answered")
    if known.result in ("ok", "error") or (known.approval == "denied" and not is_decided):
        return known
    if not is_decided and known.approval != "none":
        words = {"approved_by": known.approved_by, "approval_words": known.approval_words}
        later = replace(later, approval=known.approval, **words)
    return replace(later, call=known.call)
