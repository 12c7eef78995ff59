"""Which runs that are sorted already some new steps may join, told without reading those runs again.

Each way in which `sort_steps` joins steps of different traces has its counterpart here. In doubt, a run is named.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from unsilent.model import Step
from unsilent.threads.conversation import Conversation, handoff_in, reply_of
from unsilent.threads.grouping import request_key
from unsilent.threads.indexes import is_indexing
from unsilent.threads.joining import RECENT_THREADS, carried, quotes_thread
from unsilent.threads.transcripts import messages_of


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
        self.goes_by_order = any(step.started is None for step in steps)

    def drop_texts(self) -> None:
        """It is then small, and no longer tells whether a call quotes another."""
        self.firsts, self.threads = [], []


def within_reach(news: Sequence[Outline], olds: Sequence[Outline]) -> set[Outline]:
    """For steps that have no lane."""
    if not olds or any(new.goes_by_order for new in news):
        return set(olds)
    wants = set[int]().union(*(new.wants for new in news))
    offers = set[int]().union(*(new.offers for new in news))
    usages = {(usage, library) for new in news for usage, library in new.usages.items() if all(usage)}
    earliest, has_loose = min((new.earliest for new in news), default=0.0), any(new.has_loose for new in news)
    later = [old for old in olds if old.latest >= earliest]
    before = sorted((old for old in olds if old.latest < earliest), key=lambda old: old.latest)[-RECENT_THREADS:]
    reached = {old for old in olds if old.has_index or not wants.isdisjoint(old.offers)}
    reached.update(old for old in later if not offers.isdisjoint(old.wants))
    # A step in no trace goes with the nearest call.
    reached.update(old for old in (*before, *later) if has_loose or old.has_loose or _is_twin(old, usages))
    return reached | set(_quoting(news, olds))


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


def _start(step: Step) -> float:
    return step.started or 0.0
