"""Which runs that are sorted already some new steps may join, told without reading those runs again.

Each way in which `sort_steps` joins steps of different traces has its counterpart here. In doubt, a run is named.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from unsilent.model import Step
from unsilent.threads.conversation import Conversation, handoff_in, reply_of
from unsilent.threads.grouping import FEEDS_A_CALL, outer_lanes, process_of, request_key
from unsilent.threads.indexes import is_indexing
from unsilent.threads.joining import RECENT_THREADS, carried, quotes_thread
from unsilent.threads.transcripts import messages_of

_Role = tuple[str, str]
"""A lane or a process; and a kind of step, `feed` or `any`."""


class Outline:
    """Of one group that `sort_steps` gave. Keys are kept as their hashes, which is all that comparing them needs."""

    def __init__(self, steps: Sequence[Step]) -> None:
        calls = [step for step in steps if step.kind == "model"]
        self.firsts = list({call.thread: call for call in reversed(calls)}.values())
        self.threads = [Conversation(last) for last in {call.thread: call for call in calls}.values()]
        self.offers = {hash(key) for thread in self.threads for key in thread.keys}
        self.offers.update(hash(key) for call in calls for key in _offered(call))
        self.wants = set(map(hash, _wanted(steps)))
        self.usages = {(call.reply.usage.input, call.reply.usage.output): call.library for call in calls if call.reply}
        self.earliest, self.latest = (pick(map(_start, steps), default=0.0) for pick in (min, max))
        self.has_loose = any(not step.trace and step.kind != "model" for step in steps)
        self.has_index = any(map(is_indexing, steps))
        self.roles = {role: _start(step) for step, role in _roles(steps)}
        """When it last had each."""
        self.goes_by_order = not steps or any(step.started is None for step in steps)

    def drop_texts(self) -> None:
        """It is then small, and no longer tells whether a call quotes another."""
        self.firsts, self.threads = [], []


def within_reach(news: Sequence[Outline], olds: Sequence[Outline], since: float) -> set[Outline]:
    """`news` are new or have changed, but in nothing that happened before `since`."""
    if any(new.goes_by_order for new in news):
        return set(olds)
    wants = set[int]().union(*(new.wants for new in news))
    offers = set[int]().union(*(new.offers for new in news))
    usages = {(usage, library) for new in news for usage, library in new.usages.items() if all(usage)}
    is_by_place = any(new.roles or new.has_loose for new in news)
    later = [old for old in olds if old.latest >= since]
    before = sorted((old for old in olds if old.latest < since), key=lambda old: old.latest)[-RECENT_THREADS:]
    reached = {old for old in olds if old.has_index or not wants.isdisjoint(old.offers)}
    reached.update(old for old in later if not offers.isdisjoint(old.wants))
    # A step in no trace goes with the nearest call.
    reached.update(old for old in (*before, *later) if is_by_place or old.has_loose or _is_twin(old, usages))
    return reached.union(_quoting(news, olds), _last_in_their_lanes(news, olds, since), _in_between(news, olds, since))


def _roles(steps: Sequence[Step]) -> Iterator[tuple[Step, _Role]]:
    by_id = {step.id: step for step in steps}
    for step in (step for step in steps if step.lane):
        kind = "feed" if step.kind in FEEDS_A_CALL else step.kind
        lanes = (step.lane, *(outer_lanes(step, by_id) if kind == "model" else ()))
        yield from ((step, (lane, role)) for lane in lanes for role in (kind, "any"))
        yield step, (process_of(step), kind)


def _last_in_their_lanes(news: Sequence[Outline], olds: Sequence[Outline], before: float) -> Iterator[Outline]:
    """Those with the last call, tool or source of a place; and where a call is made, all that came after these."""
    places = {place for new in news for place, _ in new.roles}
    last: dict[_Role, tuple[float, Outline]] = {}
    for old in olds if places else ():
        for role, time in old.roles.items():
            if role[0] in places and last.get(role, (-math.inf,))[0] <= time < before:
                last[role] = time, old
    yield from (old for _, old in last.values())
    for new in news:
        for lane in (lane for lane, role in new.roles if role == "model" and (lane, "any") in last):
            since = last[lane, "model"][0] if (lane, "model") in last else -math.inf
            since = min(since, last.get((lane, "tool"), (math.inf,))[0])
            since = min(since, new.earliest) if (lane, "tool") in new.roles else since
            yield from (old for old in olds if (lane, "any") in old.roles and old.roles[lane, "any"] >= since)


def _offered(call: Step) -> Iterator[object]:
    if call.reply and call.reply.id:
        yield call.reply.id
    for wish in reply.tool_calls if (reply := reply_of(call)) else ():
        yield from filter(None, (wish.id, request_key(wish.name, wish.arguments)))
    if handoff_in(call):
        yield from [message for message in messages_of(call) if message.role == "user"][-1:]


def _wanted(steps: Sequence[Step]) -> Iterator[object]:
    with_calls = {step.trace for step in steps if step.kind == "model" and step.trace}
    for step in steps:
        if step.kind == "model":
            yield from carried(messages_of(step))
            yield from filter(None, [step.request and step.request.previous_reply])
        elif step.kind == "tool" and step.trace not in with_calls:
            yield from filter(None, (step.call_id, request_key(step.name, step.input or "")))


def _is_twin(old: Outline, usages: set[tuple[tuple[int | None, int | None], str]]) -> bool:
    """Two libraries may each have recorded the same call."""
    return any(old.usages.get(usage, library) != library for usage, library in usages)


def _quoting(news: Sequence[Outline], olds: Sequence[Outline]) -> Iterator[Outline]:
    """Old ones that a new thread quotes, or that quote one."""
    everyone, new = [*olds, *news], set(news)
    ends = [(thread, outline) for outline in everyone for thread in outline.threads]
    ends.sort(key=lambda end: _start(end[0].calls[-1]))
    times = [_start(thread.calls[-1]) for thread, _ in ends]
    for outline in everyone:
        for first in outline.firsts:
            place = bisect_right(times, _start(first))
            for thread, other in ends[max(place - RECENT_THREADS - 1, 0) : place]:
                if (outline in new) != (other in new) and quotes_thread(first, thread):
                    yield other if outline in new else outline


def _in_between(news: Sequence[Outline], olds: Sequence[Outline], since: float) -> Iterator[Outline]:
    """A thread joins one that it quotes only if few others came between, so those must be read with it."""
    for new in (new for new in news if len(new.firsts) > 1):
        opening, *others = sorted(new.firsts, key=_start)
        for time in (_start(first) for first in others if not first.trace or first.trace != opening.trace):
            if time >= since:
                ended = sorted((old for old in olds if old.latest < time), key=lambda old: old.latest)
                yield from (old for old in ended[-RECENT_THREADS:] if old.latest >= new.earliest)
                yield from (old for old in olds if old.earliest < time <= old.latest)


def _start(step: Step) -> float:
    return step.started or 0.0
