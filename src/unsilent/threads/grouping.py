"""Which steps belong together: those of one trace or conversation, and the steps around their calls."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from unsilent.model import Step
from unsilent.text.folding import fold
from unsilent.threads.conversation import reply_of
from unsilent.threads.joining import Joiner

FEEDS_A_CALL = ("retrieval", "rerank", "source", "stage", "node")
_FOLLOWS_A_CALL = ("exception", "exit")
_MAX_DEPTH = 50
_MIN_QUERY_BYTES, _QUERY_CHARS = 10, 2000


class Groups:
    """Disjoint sets."""

    def __init__(self, parents: Mapping[Any, Hashable] | None = None) -> None:
        self._parent: dict[Hashable, Hashable] = dict(parents or {})

    def find(self, item: Hashable) -> Hashable:
        while (parent := self._parent.get(item, item)) != item:
            self._parent[item] = above = self._parent.get(parent, parent)
            item = above
        return item

    def join(self, one: Hashable, other: Hashable) -> None:
        self._parent[self.find(one)] = self.find(other)


def is_active(step: Step) -> bool:
    return step.kind in ("model", "tool", "retrieval")


def sort_steps(steps: Sequence[Step]) -> list[list[Step]]:
    """Every step in one group, in order. Each model call is also given its thread."""
    groups = Groups({step: step.trace for step in steps if step.trace})
    by_id = {step.id: step for step in steps}
    for step in steps:
        if step.lane and step.parent in by_id:
            groups.join(step, by_id[step.parent])
        if step.group:
            groups.join(step, by_id.get(step.group, step.group))
    calls: dict[str | None, list[Step]] = {}
    for step in (step for step in steps if step.kind == "model"):
        calls.setdefault(step.trace if step.stands_alone else None, []).append(step)
    for number, thread in enumerate(thread for related in calls.values() for thread in Joiner(related).threads):
        for call in thread.calls:
            call.thread = number
            if not call.trace or call.trace != thread.calls[0].trace:
                groups.join(call, thread.calls[0])
        if thread.helps:
            groups.join(thread.calls[0], thread.helps.calls[0])
    _join_tools(steps, groups)
    _join_the_rest(steps, groups)
    if any(step.lane for step in steps):
        _join_rewrites(steps, groups)
        _join_asides(steps, groups)
        _join_batches(steps, groups)
    members: dict[Hashable, list[Step]] = {}
    for step in steps:
        members.setdefault(groups.find(step), []).append(step)
    return list(members.values())


def _join_tools(steps: Sequence[Step], groups: Groups) -> None:
    """A tool call goes with the model call that asked for it: best, one in its own task or thread.

    Some servers number their calls, so an id alone may be the same in every conversation.
    """
    with_calls = {step.trace for step in steps if step.kind == "model"}
    call_ids = {step.id for step in steps if step.kind == "model"}
    tools = (step for step in steps if step.kind == "tool" and step.group not in call_ids)
    apart = {step for step in tools if not step.trace or step.trace not in with_calls}
    asked: dict[tuple[str, str], Step] = {}
    for step in steps if apart else ():
        if step.kind == "model" and (reply := reply_of(step)):
            for call in reply.tool_calls:
                wanted = request_key(call.name, call.arguments)
                for key in (call.name, wanted, call.id or "", f"{call.id} {wanted}"):
                    asked[key, ""] = asked[key, step.lane] = step
        elif step in apart:
            wanted = request_key(step.name, step.input or "")
            by_id = (f"{step.call_id} {wanted}", step.call_id) if step.call_id else ()
            keys = (*by_id, wanted, None if step.trace else step.name)
            found = (asked.get((key, lane)) for key in keys if key for lane in (step.lane, ""))
            if asker := next(filter(None, found), None):
                groups.join(step, asker)


def request_key(tool: str, arguments: str) -> str:
    return f"{tool} {sorted(fold(arguments[:500]).split())}"


def _join_the_rest(steps: Sequence[Step], groups: Groups) -> None:
    """What is in no trace and with no call goes with the nearest call: of its own lane, else its process, else any."""
    untraced = [step for step in steps if not step.trace and step.kind != "model"]
    placed = {groups.find(step) for step in steps if step.kind == "model"} if untraced else set()
    if not (loose := [step for step in untraced if groups.find(step) not in placed]):
        return
    before, after = _nearest_calls(steps, set(loose)), _nearest_calls(steps[::-1], set(loose))
    nearest: dict[Hashable, Step] = {}
    for step in loose:
        sides = (before[step], after[step]) if step.kind in _FOLLOWS_A_CALL else (after[step], before[step])
        calls = (call for pair in zip(*sides, strict=True) for call in pair if call and _same_person(step, call))
        nearest.setdefault(groups.find(step), next(calls, loose[0]))
    for group, call in nearest.items():
        groups.join(group, call)


def _nearest_calls(steps: Sequence[Step], wanted: set[Step]) -> dict[Step, list[Step | None]]:
    by_id = {step.id: step for step in steps}
    latest: dict[str, Step] = {}
    found = {}
    for step in steps:
        places = (step.lane, process_of(step), "")
        if step.kind == "model":
            latest.update(dict.fromkeys((*places, *outer_lanes(step, by_id)), step))
        elif step in wanted:
            found[step] = [latest.get(place) for place in places]
    return found


def outer_lanes(step: Step, by_id: Mapping[str, Step]) -> Iterator[str]:
    """A framework makes a call in a task of its own, inside a step that is in the caller's."""
    for _ in range(_MAX_DEPTH):
        if not step.lane or not step.parent or step.parent not in by_id:
            return
        step = by_id[step.parent]
        yield step.lane


def _join_rewrites(steps: Sequence[Step], groups: Groups) -> None:
    """A call that wrote the words of the next search is the start of that question, not the end of the one before."""
    latest: dict[str, Step] = {}
    for step in (step for step in steps if step.lane and not step.trace):
        if step.kind == "model":
            latest[step.lane] = step
        elif step.kind in FEEDS_A_CALL and step.input and (call := latest.pop(step.lane, None)):
            reply = reply_of(call)
            said, query = (fold(text[:_QUERY_CHARS]).strip() for text in (reply.text if reply else "", step.input))
            is_quoted = min(len(said), len(query)) >= _MIN_QUERY_BYTES and (said in query or query in said)
            if is_quoted and _same_person(call, step):
                groups.join(call, step)


def _join_asides(steps: Sequence[Step], groups: Groups) -> None:
    """Lone calls between a tool's return and the next turn, in the same task or thread, may digest its result."""
    calls_in = Counter(groups.find(step) for step in steps if step.kind == "model")
    waiting: dict[str, list[Step]] = {}
    for step in (step for step in steps if step.lane and not step.trace):
        if step.kind == "tool":
            waiting[step.lane] = [step]
        elif step.kind == "model" and (since := waiting.get(step.lane)):
            is_lone = calls_in[groups.find(step)] == 1 and not (step.request and step.request.tools)
            if groups.find(step) == groups.find(since[0]):
                for aside in waiting.pop(step.lane)[1:]:
                    groups.join(aside, step)
            elif is_lone and _same_person(since[0], step):
                since.append(step)


def _join_batches(steps: Sequence[Step], groups: Groups) -> None:
    """Records may be read by many calls that share no history. Apart, each would seem to have lost the others'."""
    fed = {groups.find(step) for step in steps if step.kind in FEEDS_A_CALL}
    latest: dict[str, Step] = {}
    pairs: dict[Hashable, Step | None] = {}
    for step in steps:
        if step.lane and step.kind in FEEDS_A_CALL:
            latest[step.lane] = latest[process_of(step)] = step
        elif step.lane and step.kind == "model" and not step.trace and groups.find(step) not in fed:
            source = latest.get(step.lane) or latest.get(process_of(step))
            pairs.setdefault(groups.find(step), source if source and _same_person(source, step) else None)
    for group, source in pairs.items():
        if source:
            groups.join(group, source)


def process_of(step: Step) -> str:
    return step.lane.partition("-")[0]


def _same_person(one: Step, other: Step) -> bool:
    pairs = ((one.user, other.user), (one.session, other.session))
    return not one.lane or all(mine == theirs or not mine or not theirs for mine, theirs in pairs)
