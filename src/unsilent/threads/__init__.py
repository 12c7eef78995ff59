"""A recording's steps, sorted into runs and threads."""

import hashlib
from collections.abc import Hashable, Sequence
from copy import copy

from ahocorasick_rs import BytesAhoCorasick

from unsilent.model import Recording, Run, Step
from unsilent.text.folding import fold, fold_cached
from unsilent.threads.conversation import handoff_in, reply_keys, reply_of
from unsilent.threads.joining import Joiner
from unsilent.threads.transcripts import messages_of, path_of

__all__ = ["group_into_runs", "handoff_in", "is_indexing", "messages_of", "path_of", "reply_keys", "reply_of"]

MIN_INDEXED_TEXTS = 3
_OPENING_CHARS = 80


class _Groups:
    """Disjoint sets."""

    def __init__(self) -> None:
        self._parent: dict[Hashable, Hashable] = {}

    def find(self, item: Hashable) -> Hashable:
        while (parent := self._parent.setdefault(item, item)) != item:
            item = self._parent[item] = self._parent[parent]
        return item

    def join(self, one: Hashable, other: Hashable) -> None:
        self._parent[self.find(one)] = self.find(other)


def is_indexing(step: Step) -> bool:
    return step.kind == "embedding" and len(step.documents) >= MIN_INDEXED_TEXTS


def group_into_runs(recording: Recording) -> list[Run]:
    """A run is a trace or a conversation. Traces with no model call, tool call or retrieval belong to none."""
    steps, groups = recording.steps, _Groups()
    for step in steps:
        if step.trace:
            groups.join(step, step.trace)
    for number, thread in enumerate(Joiner([step for step in steps if step.kind == "model"]).threads):
        for call in thread.calls:
            call.thread = number
            groups.join(call, thread.calls[0])
        if thread.helps:
            groups.join(thread.calls[0], thread.helps.calls[0])
    _join_loose_steps(steps, groups)
    members: dict[Hashable, list[Step]] = {}
    for step in steps:
        members.setdefault(groups.find(step), []).append(step)
    active = [group for group in members.values() if any(s.kind in ("model", "tool", "retrieval") for s in group)]
    _lend_indexes([step for step in steps if is_indexing(step)], active)
    return [_run(recording, group) for group in active or [list(steps)] if group]


def _join_loose_steps(steps: Sequence[Step], groups: _Groups) -> None:
    """A tool call goes with the model call that asked for it; anything else outside a trace, with the next call."""
    with_calls = {step.trace for step in steps if step.kind == "model"}
    asked: dict[str, Step] = {}
    loose: list[Step] = []
    last_call = None
    for step in steps:
        if step.kind == "model":
            for waiting in loose:
                groups.join(waiting, step)
            loose, last_call, reply = [], step, reply_of(step)
            for call in reply.tool_calls if reply else ():
                asked.update(dict.fromkeys((call.name, _request_key(call.name, call.arguments), call.id or ""), step))
        elif step.kind == "tool" and (not step.trace or step.trace not in with_calls):
            keys = (step.call_id, _request_key(step.name, step.input or ""), None if step.trace else step.name)
            if asker := next((asked[key] for key in keys if key and key in asked), None):
                groups.join(step, asker)
            elif not step.trace:
                loose.append(step)
        elif not step.trace:
            loose.append(step)
    for waiting in loose:
        groups.join(waiting, last_call or loose[0])


def _request_key(tool: str, arguments: str) -> str:
    return f"{tool} {sorted(fold(arguments[:500]).split())}"


def _lend_indexes(indexing: Sequence[Step], runs: Sequence[list[Step]]) -> None:
    """Documents are indexed once and searched by many runs. Each run that was sent one of them gets the index."""
    openings = [
        opening.rpartition(b" ")[0] or opening
        for step in indexing
        for document in step.documents
        if len(opening := fold(document.text[-_OPENING_CHARS:])) >= _OPENING_CHARS // 4
    ]
    if not openings:
        return
    automaton = BytesAhoCorasick(openings)
    for steps in runs:
        texts = {message.text for step in steps for message in messages_of(step)}
        if any(automaton.find_matches_as_indexes(fold_cached(text)) for text in texts):
            own = set(steps)
            steps[:0] = [copy(step) for step in indexing if step not in own and _before(step, steps[-1])]


def _before(one: Step, other: Step) -> bool:
    return (one.started or one.line or 0) <= (other.started or other.line or 0)


def _run(recording: Recording, steps: list[Step]) -> Run:
    threads: dict[int, int] = {}
    for number, step in enumerate(steps, 1):
        step.number = number
        if step.thread is not None:
            step.thread = threads.setdefault(step.thread, len(threads) + 1)
    first = next((step for step in steps if step.kind == "model"), steps[0])
    return Run(
        id=first.trace or hashlib.sha256(first.id.encode(errors="replace")).hexdigest()[:12],
        source=recording.source,
        format=recording.format,
        steps=tuple(steps),
        user=next((step.user for step in steps if step.user), None),
        session=next((step.session for step in steps if step.session), None),
    )
