"""Documents are indexed once and searched by many runs. Each run that was sent one of them gets the index."""

from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick

from unsilent.model import Step
from unsilent.text.folding import fold, fold_cached
from unsilent.threads.transcripts import messages_of

MIN_INDEXED_TEXTS = 3
_ENDING_CHARS = 80


def is_indexing(step: Step) -> bool:
    return step.kind == "embedding" and len(step.documents) >= MIN_INDEXED_TEXTS


def lent_indexes(steps: Sequence[Step], runs: Sequence[Sequence[Step]]) -> list[list[Step]]:
    """For each run, the indexing steps that it needs and does not have."""
    indexing = [step for step in steps if is_indexing(step)]
    endings = [
        ending.rpartition(b" ")[0] or ending
        for step in indexing
        for document in step.documents
        if len(ending := fold(document.text[-_ENDING_CHARS:])) >= _ENDING_CHARS // 4
    ]
    if not endings:
        return [[] for _ in runs]
    automaton = BytesAhoCorasick(endings)
    lent = []
    for run in runs:
        texts, own = {message.text for step in run for message in messages_of(step)}, set(run)
        searched = any(automaton.find_matches_as_indexes(fold_cached(text)) for text in texts)
        lent.append([step for step in indexing if searched and step not in own and _before(step, run[-1])])
    return lent


def _before(one: Step, other: Step) -> bool:
    return (one.started or one.line or 0) <= (other.started or other.line or 0)
