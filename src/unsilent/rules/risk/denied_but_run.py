"""A call was denied, and ran anyway.

## What it finds

A call that a person rejected at an [approval step](audit.md#approvals), and whose tool then ran with those arguments
and no new approval. Or a [high-risk call](audit.md#what-is-high-risk) that went through after the user had plainly said
no to it, or had forbidden it. A ban with a condition, or one that may be about something else, does not count.

## Severity

Error after an approval step, and warning where the no is in the conversation.

## What to do

Enforce the decision in the code that runs the tool. A model that is told no can ask again, so ask again too.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import named
from unsilent.rules.risk._findings import and_more, by_tool, evidence_for
from unsilent.story.risks import risky_calls


def check(ledger: Ledger) -> Iterator[Finding]:
    for calls in by_tool(call for call in risky_calls(ledger) if call.ran_though_denied):
        action, approval = calls[0].action, calls[0].approval
        when = "its approval was denied" if approval.is_recorded else "the user said not to"
        yield Finding(
            severity="error" if approval.is_recorded else "warning",
            layer="orchestration" if approval.is_recorded else "model",
            step=action.step.number,
            line=action.step.line,
            message=f"{named(action)} ran after {when}",
            cause=f'{approval.by or "the decision"} said "{approval.words}"{and_more(calls)}',
            help="check the decision in the code that runs the tool, and do not leave it to the model",
            tool=action.tool or None,
            evidence=evidence_for(calls),
        )
