"""Where each step of a long run is among its events, so that it can be shown without reading the others."""

import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate, chain, pairwise

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.masking import masked
from unsilent.formats.events import read_events
from unsilent.ledger import Ledger, Reconciler
from unsilent.model import Event, Run, Settings, Step
from unsilent.protocols.values import as_str
from unsilent.report.growth import Marked
from unsilent.report.review import Review
from unsilent.report.timeline import Bounds, Timeline
from unsilent.report.views.bounds import ViewError
from unsilent.report.views.readable import tidied
from unsilent.report.views.replies.steps import StepView
from unsilent.report.views.steps import Steps

_MOST_EVENTS, _MOST_WRAPPERS = 300, 20


class _Place(Struct, array_like=True, gc=False):
    """Its numbers are differences, as these repeat and so take little room. Those of steps are from its own."""

    skip: int
    """From the first event of the step before to its own."""
    events: list[int]
    """From its own first. Empty if it cannot be read alone."""
    thread: int | None
    parent: int
    asker: int
    """The model call that asked for it."""
    near: list[int]
    """Of a model call: the request before, the tools that it ran, and the requests that carried their results."""


class _Outline(Struct):
    places: list[_Place]
    findings: dict[str, list[Marked]]


def outline_of(review: Review, events: Sequence[Event], as_read: Collection[Step]) -> bytes:
    """`as_read`: the steps before masking. One that this changed is left out: a mask may follow from any other step."""
    steps, views, unchanged = review.run.steps, Steps(review), set(as_read)
    numbers = {step.id: step.number for step in steps}
    askers = {action.ran: action.asked_at for action in review.actions if action.ran}
    near: dict[Step, set[Step]] = {step: set() for step in steps}
    for before, call in (pair for thread in review.ledger.threads for pair in pairwise(thread.calls)):
        near[call].add(before)
    for action in review.actions:
        near[action.asked_at].update(filter(None, [action.ran, action.arrival.call if action.arrival else None]))
    owned = list(_events_of(steps, events))
    owners = Counter(chain.from_iterable(map(set, owned)))
    places, last = [], 0
    for step, own in zip(steps, owned, strict=True):
        first = own[0] if own else last
        # Of several calls in one layer, each would get that layer's reply if it were read without the others.
        stands_alone = step in unchanged and all(owners[at] == 1 for at in own)
        places.append(
            _Place(
                skip=first - last,
                events=[at - first for at in own] if stands_alone else [],
                thread=step.thread,
                parent=numbers.get(step.parent or "", step.number) - step.number,
                asker=askers.get(step, step).number - step.number,
                near=sorted(other.number - step.number for other in near[step]),
            )
        )
        last = first
    return zlib.compress(msgspec.json.encode(_Outline(places, views.findings)))


def _events_of(steps: Sequence[Step], events: Sequence[Event]) -> Iterator[list[int]]:
    """Those with its id come first; then its log records, and the layers around it that recorded the same call."""
    named: dict[str, list[int]] = {}
    logged: dict[str, list[int]] = {}
    for at, head in enumerate(event.head for event in events):
        is_log = head.get("kind") == "span-log"
        (logged if is_log else named).setdefault(as_str(head.get("parent" if is_log else "id")), []).append(at)
    ids = {step.id for step in steps}
    for step in steps:
        found, name = list[int](), step.id
        for _ in range(_MOST_WRAPPERS):
            if name not in named:
                break
            found += named[name] + logged.get(name, [])
            if (name := as_str(events[named[name][0]].head.get("parent"))) in ids:
                break
        yield found


def step_alone(
    outline: bytes, label: str, events_at: Callable[[list[int]], dict[int, Event]], settings: Settings
) -> StepView | None:
    """From its own events and its neighbours'. None if they do not suffice, or the run has no such step."""
    try:
        kept = msgspec.json.decode(zlib.decompress(outline), type=_Outline)
    except (zlib.error, msgspec.DecodeError):
        return None
    places, digits = dict(enumerate(kept.places, 1)), label.partition(".")[0][:10]
    if not digits.isdecimal() or (number := int(digits)) not in places:
        return None
    asker, firsts = number + places[number].asker, [0, *accumulate(place.skip for place in kept.places)]
    needed = sorted({number, asker, *(asker + by for by in places[asker].near)})
    wanted = [firsts[other] + by for other in needed for by in places[other].events]
    if not all(places[other].events for other in needed) or len(wanted) > _MOST_EVENTS:
        return None
    events = events_at(wanted)
    if events.keys() != set(wanted):
        return None
    read = {step.id: step for step in read_events([events[at] for at in sorted(events)])[0]}
    steps = []
    for other in needed:
        if not (step := read.get(as_str(events[firsts[other]].head.get("id")))):
            return None
        steps.append(replace(step, number=other, thread=places[other].thread))
    if masked(steps, settings.redact) is not steps:  # read alone, a step may hold what it lacks in the whole run
        return None
    try:
        view = Steps(_review_of(steps, settings)).view(label)
    except ViewError:
        return None
    if label == str(number) and (by := places[number].parent):
        view = replace(view, parent=number + by)
    return tidied(replace(view, findings=kept.findings.get(label, [])))


def _review_of(steps: Sequence[Step], settings: Settings) -> Review:
    """No rule runs: too much of the run is missing."""
    run = Run(id="", source="", format="", steps=tuple(steps))
    review = Review(Ledger(run, settings, Reconciler([run], settings)), Timeline(run, b"", Bounds()))
    review.diagnosis = Diagnosis(id="", source="", format="", steps=len(steps))
    return review
