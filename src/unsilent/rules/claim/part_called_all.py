"""An answer speaks of all the records, and the model saw only a part.

## What it finds
An answer says "here are all", "the complete list" or "I checked every", after records were dropped on their way to the
model, a result was cut, or more pages were left unfetched. An answer that says that it is partial is left alone.

## Severity
A note beside the warning of a loss rule, which has the counts and the cause; nothing beside an error, which says as
much. A warning where that finding is only a note, because nothing but the answer shows that the whole was wanted.

## What to do
Mend the loss. Until then, tell the model in the result how many records there are and how many it has.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._status import finding, once_each, tellings, tool_of
from unsilent.rules.registry import all_rules
from unsilent.story.status.wholeness import claims_of_wholeness


def check(ledger: Ledger) -> Iterator[Finding]:
    told = ((telling, claim) for telling in tellings(ledger) for claim in claims_of_wholeness(telling, ledger))
    false = (pair for pair in told if pair[1].verdict == "contradicted")
    for _, claim in once_each(false, tool_of):
        tool = tool_of(claim)
        alarms = ledger.shared(_loss_alarms)
        if any(alarm.severity == "error" and alarm.tool == tool for alarm in alarms):
            continue
        yield finding(
            claim,
            "note" if alarms else "warning",
            f"the answer speaks of all, but the model saw only a part of what {tool} has",
            cause=claim.excerpt,
            help=f"have {tool} say how many records there are and how many it returns, and give the model a way to "
            "fetch the rest",
            also=[evidence for alarm in alarms if alarm.tool == tool for evidence in alarm.evidence[:1]][:1],
        )


def _loss_alarms(ledger: Ledger) -> list[Finding]:
    results = (result for rule in all_rules().values() if rule.family == "loss" for result in rule.check(ledger))
    return [result for result in results if isinstance(result, Finding) and result.severity != "note"]
