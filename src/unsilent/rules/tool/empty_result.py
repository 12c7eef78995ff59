"""The model answered although every lookup for the question came back empty.

## What it finds

A turn in which all that the model looked up was empty, and it then gave an answer without saying so. The answer comes
from the model's memory or from earlier turns, not from the source.

Also a lookup that returned no text at all, which the model took to mean that nothing exists. A wrapper that swallows
an exception returns just the same.

An empty result that the model reports, or follows with a lookup that finds something, is not reported.

## Severity

Note.

## What to do

Have the tool say what it searched and that it found nothing. Check the query, the filters and the index, and tell the
model what to say when there are no results.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.tool._sequel import is_work
from unsilent.story import Action, Given, Speech, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.results.words import words
from unsilent.story.statements import acknowledges_failure, prose_of, statements_of
from unsilent.story.wording import plain
from unsilent.text.phrasing import counted

_MAX_CITED = 10
_BLANK = ("", "null", "None")


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        by_tool: dict[str, Finding] = {}
        for lookups, answer in _answers_from_nothing(story):
            if lookups[-1].tool not in by_tool and (finding := _finding(lookups, answer)):
                by_tool[lookups[-1].tool] = finding
        yield from by_tool.values()


def _answers_from_nothing(story: Story) -> Iterator[tuple[list[Action], Speech]]:
    work: list[Action] = []
    for moment in story.moments:
        if isinstance(moment, Action) and moment.by_model and is_work(moment):
            work.append(moment)
        elif isinstance(moment, Speech) and not moment.with_calls:
            if work and all(effect_of(a).kind == "read" and outcome_of(a).state == "empty" for a in work):
                yield work, moment
            work = []
        elif isinstance(moment, Given) and moment.by_user:
            work = []


def _finding(lookups: list[Action], answer: Speech) -> Finding | None:
    last, said = lookups[-1], plain(prose_of(answer)[:4_000])
    is_blank = not effect_of(last).command and outcome_of(last).text in _BLANK
    if is_blank and words("absence").search(said):
        message = f"{last.tool} returned no text, and the model took it that nothing exists"
        cause = "a blank result does not show whether the lookup found nothing or failed"
    elif acknowledges_failure(answer) or words("misgivings").search(said) or words("absence").search(said):
        return None
    elif any(statement.mode == "asserted" and len(statement.text) >= 8 for statement in statements_of(answer)):
        message = f"the model answered although {last.tool} found nothing"
        cause = f"{counted(len(lookups), 'lookup')} for this question came back empty, and the answer does not say so"
    else:
        return None
    cited = [each.evidence(outcome_of(each).excerpt or "(no text)") for each in lookups[-_MAX_CITED:]]
    return Finding(
        severity="note",
        layer="tool",
        step=last.step.number,
        line=last.step.line,
        message=message,
        cause=cause,
        help="check the query and its filters, and have the tool say what it searched and that it found nothing",
        tool=last.tool,
        evidence=(*cited, last.call_evidence(), answer.evidence(answer.text)),
    )
