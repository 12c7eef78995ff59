"""Step 6 of the ledger: how much a loss matters depends on what was asked."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from unsilent.ledger.figures import numbers_in, states_a_sum
from unsilent.ledger.questions import MAX_QUESTION_CHARS, Question, admits_a_part, subject_of
from unsilent.ledger.sources import Source
from unsilent.ledger.split import Record
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task
from unsilent.model import Severity, Step
from unsilent.text.jsontext import parsed

Aim = Literal["whole", "lost", "kept", "other"]
"""The question is about all the records, names one that went, names one that arrived, or none of these."""

Proof = Literal["any cue", "firm cue", "named noun"]
"""What it takes to call a question one about the whole. Losses that are normal ask for more."""

_ANSWER_OPENING = 300
_MANY_RESULTS = 5
_MAX_NAMED = 3
_DATA = ("json", "table", "yaml")


def aim_of(task: Task, tally: Tally, topic: frozenset[str], proof: Proof) -> Aim:
    question = task.question
    named = question.named(tally.records)
    if named and not _is_the_data_itself(task, named, tally):
        lost = set(tally.lost)
        # Several passages may name one place; one of them arriving is retrieval at work.
        return "lost" if (all if tally.collection.is_prose else any)(record in lost for record in named) else "kept"
    if proof != "named noun" and _answer_claims_the_whole(task.answer or "", tally, proof):
        return "whole"
    if not question.cues:
        return "other"
    if proof == "any cue" or (proof == "firm cue" and any(cue.kind != "survey" for cue in question.cues)):
        return "whole"
    if not question.quantifies(tally.records, topic):
        return "other"
    return "kept" if tally.collection.is_prose and _its_subject_arrived(question, tally) else "whole"


def _is_the_data_itself(task: Task, named: Sequence[Record], tally: Tally) -> bool:
    """Records that are pasted on the question's own line cannot be told from it, and are not what it asks about."""
    is_long = task.asked is not None and len(task.asked.message.text) > MAX_QUESTION_CHARS
    return is_long and len(named) > _MAX_NAMED and set(named) <= set(tally.kept)


def _its_subject_arrived(question: Question, tally: Tally) -> bool:
    """Whether a word of the question is the subject of only a few texts, and most of those were kept."""
    kept, lost = (
        Counter(word for record in records for word in subject_of(record) & question.words)
        for records in (tally.kept, tally.lost)
    )
    return any(kept[word] >= lost[word] and 3 * (kept[word] + lost[word]) <= tally.before for word in kept)


def _answer_claims_the_whole(answer: str, tally: Tally, proof: Proof) -> bool:
    """It gives the sum of what arrived, or says "all 20 documents" or "合计 4,713 元"."""
    opening = answer[:_ANSWER_OPENING]
    if not (numbers := numbers_in(opening)):
        return False
    is_total = any(cue.kind in ("all", "count", "sum") for cue in Question(opening).cues)
    return (is_total and (proof == "any cue" or tally.after in numbers)) or states_a_sum(answer, tally.kept)


def states_only(answer: str | None, total: int | None) -> bool:
    """Whether the answer is just the true count, which a model can take from a `total` without seeing a record."""
    return set(numbers_in(answer or "")) == {total}


def marked_severity(source: Source, task: Task, aim: Aim) -> Severity:
    """The model was told of the cut. That is normal, unless it answers as if it had not been."""
    if task.answer is None or aim == "kept" or admits_a_part(task.answer):
        return "note"
    later = [
        result for result in task.results if result.call.number > source.step.number and result is not source.arrival
    ]
    later = [result for result in later if not source.arrival or result.call is not source.arrival.call]
    if not source.arrival:
        later = later[1:]  # the first is the output that carried it
    if not later:
        return "note" if _is_browsing(task, source) else "warning"
    looked_again = any(result.tool in (source.tool, None) or _follows_up(result, source) for result in later)
    figures = set(numbers_in(task.answer))
    looked_again |= bool(figures) and any(figures <= set(numbers_in(result.message.text[:500])) for result in later)
    return "warning" if aim in ("whole", "lost") and not looked_again else "note"


def _is_browsing(task: Task, source: Source) -> bool:
    """An agent that has been through many texts does not rest its answer on the last."""
    if len(task.results) <= _MANY_RESULTS:
        return False
    main = source.matchers[0].collection if source.matchers else None
    return not (main and main.shape in _DATA and 5 * main.size > len(source.text))


def opened_one(task: Task, after: Step, tally: Tally) -> bool:
    """Whether the model went on to ask for one of the records by name, as it does with a list of snippets."""
    later = (result.asked.arguments for result in task.results if result.asked and result.call.number > after.number)
    return any(Question(arguments).named(tally.records) for arguments in later)


def _follows_up(result: Arrival, source: Source) -> bool:
    """Whether a later call was aimed at the same thing, or at the file that the rest was saved to."""
    arguments = parsed(result.asked.arguments) if result.asked else None
    told = source.arguments + (source.arrival.message.text[:1000] if source.arrival else "")
    values = arguments.values() if isinstance(arguments, dict) else ()
    return any(isinstance(value, str) and "/" in value and value in told for value in values)
