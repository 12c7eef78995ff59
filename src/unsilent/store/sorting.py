"""Which run each event belongs to."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from unsilent.formats.spans.nesting import without_duplicates
from unsilent.formats.times import in_order, read_time
from unsilent.model import Step
from unsilent.protocols.values import as_count, as_dict, as_id, as_str
from unsilent.store.entries import TRIAL_ORIGIN, RunEntry, question_in
from unsilent.store.readings import Reading, reading_of
from unsilent.store.rows import Stored
from unsilent.threads import is_active, lent_indexes, sort_steps
from unsilent.threads.reach import Outline

_MAX_LOST = 1 << 40
_IN_A_CLIENT = re.compile(r"[/\\](?:openai|anthropic|ollama|genai|dashscope)[/\\]_\w*client\.py")


class SortedRun(Struct, dict=True):
    entry: RunEntry
    own: list[Stored]
    lent: list[Stored] = []
    """The indexing of documents that it searched, which belongs to another run."""
    traces: set[str] = set()
    steps: Sequence[Step] = ()
    reading: Reading | None = None
    """Of its own events, if they were read with no others."""

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.steps)


def marked_run(run: str, events: list[Stored]) -> SortedRun:
    reading = reading_of(events)
    return SortedRun(_entry(run, events, reading.steps, marked=True), events, reading=reading)


def by_conversation(events: Sequence[Stored], known: Mapping[int, str]) -> list[SortedRun]:
    """For events that name no run. `known` has the runs that some were in before, whose ids are kept."""
    steps, readings = _read(events)
    by_first_event = {reading.events[0]: reading for reading in readings}
    groups = sort_steps(steps) or [[]]
    members = _members(events, groups)
    lent = lent_indexes(steps, groups)
    runs, taken = [], set[str]()
    for group, own, indexing in zip(groups, members, lent, strict=True):
        if own:
            taken.add(run := _run_id(group, own, known, taken))
            wanted = {step.id.rpartition(":")[2] for step in indexing}
            borrowed = [stored for stored in events if stored.event.head.get("id") in wanted] if wanted else []
            traces = {trace for stored in own if (trace := as_id(stored.event.head.get("trace")))}
            entry = _entry(run, own, [*indexing, *group], marked=False)
            entry.started = min(filter(None, (read_time(step.started) for step in group)), default=entry.started)
            reading = by_first_event.get(own[0])
            is_alone = reading is not None and reading.events == own
            runs.append(SortedRun(entry, own, borrowed, traces, group, reading if is_alone else None))
    return runs


def _read(events: Sequence[Stored]) -> tuple[list[Step], list[Reading]]:
    """Trace by trace, as their checks will want them, unless steps of two traces have to do with each other."""
    traces: dict[str | None, list[Stored]] = {}
    for stored in events:
        traces.setdefault(as_id(stored.event.head.get("trace")), []).append(stored)
    if len(traces) > 1 and None not in traces and not any("lane" in stored.event.head for stored in events):
        readings = list(map(reading_of, traces.values()))
        steps = in_order([step for reading in readings for step in reading.steps])
        has_times = all(step.started for step in steps)
        if has_times and len(steps) == len({step.id for step in steps}) == len(without_duplicates(steps)):
            return steps, readings
    whole = reading_of(list(events))
    return whole.steps, [whole]


def _members(events: Sequence[Stored], groups: list[list[Step]]) -> list[list[Stored]]:
    """An event that makes no step of its own goes with its parent, or else with the event before it."""
    by_trace = {step.trace: number for number, group in enumerate(groups) for step in group if step.trace}
    by_id = {step.id: number for number, group in enumerate(groups) for step in group}
    members: list[list[Stored]] = [[] for _ in groups]
    last = 0
    for stored in events:
        head = stored.event.head
        own, parent = as_str(head.get("id")), as_str(head.get("parent"))
        last = by_trace.get(as_str(head.get("trace")), by_id.get(own, by_id.get(parent, last)))
        by_id.setdefault(own, last)
        members[last].append(stored)
    return members


def _run_id(group: list[Step], own: list[Stored], known: Mapping[int, str], taken: set[str]) -> str:
    calls = {step.id for step in group if step.kind == "model"}
    ranked = sorted(own, key=lambda stored: stored.event.head.get("id") not in calls)
    if kept := next((known[s.seq] for s in ranked if s.seq in known and known[s.seq] not in taken), None):
        return kept
    first = ranked[0]
    seed = f"{first.origin} {first.seq} {first.event.head.get('id')}"
    return hashlib.sha256(seed.encode(errors="replace")).hexdigest()[:16]


def _entry(run: str, events: list[Stored], steps: Sequence[Step], *, marked: bool) -> RunEntry:
    heads = [stored.event.head for stored in events]
    bounds = [head for head in heads if head.get("kind") == "run"]
    tags = {name: value for head in bounds for name, value in as_dict(head.get("tags")).items()}
    times = [read_time(head.get(field)) for head in heads for field in ("started", "ended")]
    named = (_text(head.get("name")) for head in bounds)

    def tag(name: str) -> str | None:
        return _text(tags.get(name) or next(filter(None, (getattr(step, name) for step in steps)), None)) or None

    return RunEntry(
        id=run,
        origin=events[0].origin,
        name=next(filter(None, named), ""),
        question=_text(question_in(steps)),
        user=tag("user"),
        session=tag("session"),
        request_id=tag("request_id"),
        release=tag("release"),
        started=min(filter(None, times), default=events[0].received),
        ended=max(filter(None, times), default=events[-1].received),
        marked=marked,
        open=bool(bounds) and not any("ended" in head for head in bounds),
        active=any(is_active(step) or _never_left(step) for step in steps)
        and not events[0].origin.startswith(TRIAL_ORIGIN),
        steps=len(steps),
        calls=sum(step.kind == "model" for step in steps),
        failures=sum(step.failure is not None for step in steps),
        lost=sum(min(as_count(head.get("count")) or 1, _MAX_LOST) for head in heads if head.get("kind") == "lost"),
        events=len(events),
        last_seq=max(stored.seq for stored in events),
        received=max(stored.received for stored in events),
    )


def _never_left(step: Step) -> bool:
    """A model's client raised before it sent anything, as it does for half an emoji."""
    return step.failure is not None and _IN_A_CLIENT.search(step.failure.stack) is not None


def _text(value: object) -> str:
    """SQLite takes no lone surrogate."""
    return (as_id(value) or "").encode(errors="replace").decode()
