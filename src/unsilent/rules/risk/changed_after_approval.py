"""A call ran with other arguments than those that were approved.

## What it finds

An argument that has one value at an [approval step](audit.md#approvals) and another when the tool runs. Defaults that
were filled in, converted types and the approver's own edits are no change. In a conversation: the user said a plain
yes, and the call then has an `amount`, or a recipient's address, that they were never shown.

## Severity

Error after an approval step, and warning where the yes is in the conversation.

## What to do

Run the very call that was approved, and ask again if anything in it changes.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import named
from unsilent.rules.risk._findings import and_more, by_tool, evidence_for
from unsilent.story.risks import risky_calls


def check(ledger: Ledger) -> Iterator[Finding]:
    for calls in by_tool(call for call in risky_calls(ledger) if call.ran_changed):
        action, approval = calls[0].action, calls[0].approval
        yield Finding(
            severity="error" if approval.is_recorded else "warning",
            layer="orchestration" if approval.is_recorded else "model",
            step=action.step.number,
            line=action.step.line,
            message=f"{named(action)} ran with other arguments than those that were approved",
            cause=approval.words + and_more(calls),
            help="keep the approved arguments and run those; ask again when one changes",
            tool=action.tool or None,
            evidence=evidence_for(calls),
        )
