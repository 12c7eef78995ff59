"""Step 6 of the ledger: how much a loss matters depends on what was asked."""

import re
from typing import Literal

from unsilent.ledger.questions import Question, admits_a_part
from unsilent.ledger.sources import Source
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task
from unsilent.model import Severity
from unsilent.text.jsontext import parsed

Aim = Literal["whole", "lost", "kept", "other"]
"""The question is about all the records, names one that went, names one that arrived, or none of these."""

Proof = Literal["any cue", "firm cue", "named noun"]
"""What it takes to call a question one about the whole. Losses that are normal ask for more."""

_NUMBER = re.compile(r"(?<![\w.-])\d[\d,]*(?![\w-]|\.\d)", re.ASCII)


def aim_of(question: Question, tally: Tally, topic: frozenset[str], proof: Proof) -> Aim:
    if named := question.named(tally.records):
        lost = set(tally.lost)
        # Several passages may name one place; one of them arriving is retrieval at work.
        return "lost" if (all if tally.collection.is_prose else any)(record in lost for record in named) else "kept"
    if not question.cues:
        return "other"
    if proof == "any cue" or (proof == "firm cue" and any(cue.kind != "survey" for cue in question.cues)):
        return "whole"
    return "whole" if question.quantifies(tally.records, topic) else "other"


def states_only(answer: str | None, total: int | None) -> bool:
    """Whether the answer is just the true count, which a model can take from a `total` without seeing a record."""
    numbers = {int(number.replace(",", "")[:18]) for number in _NUMBER.findall(answer or "")}
    return numbers == {total}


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
        return "warning"
    looked_again = any(result.tool in (source.tool, None) or _follows_up(result, source) for result in later)
    return "warning" if aim in ("whole", "lost") and not looked_again else "note"


def _follows_up(result: Arrival, source: Source) -> bool:
    """Whether a later call was aimed at the same thing, or at the file that the rest was saved to."""
    arguments = parsed(result.asked.arguments) if result.asked else None
    told = source.arguments + (source.arrival.message.text[:1000] if source.arrival else "")
    values = arguments.values() if isinstance(arguments, dict) else ()
    return any(isinstance(value, str) and "/" in value and value in told for value in values)
