"""A recording's steps, sorted into runs and threads."""

import hashlib
from copy import copy

from unsilent.model import Recording, Run, Step
from unsilent.threads.conversation import handoff_in, reply_keys, reply_of
from unsilent.threads.grouping import is_active, sort_steps
from unsilent.threads.indexes import is_indexing, lent_indexes
from unsilent.threads.transcripts import is_told, messages_of, path_of

__all__ = [
    "group_into_runs", "handoff_in", "is_active", "is_indexing", "is_told", "lent_indexes", "messages_of",
    "path_of", "reply_keys", "reply_of", "sort_steps",
]  # fmt: skip


def group_into_runs(recording: Recording) -> list[Run]:
    """A run is a trace or a conversation. Traces with no model call, tool call or retrieval belong to none."""
    active = [group for group in sort_steps(recording.steps) if any(map(is_active, group))]
    lent = lent_indexes(recording.steps, active)
    groups = [[*map(copy, indexing), *group] for indexing, group in zip(lent, active, strict=True)]
    return [_run(recording, group) for group in groups or [list(recording.steps)] if group]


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
