"""A call failed for good, and the model blamed the network.

## What it finds
A result says that something is not found, not allowed or not valid, and the reply puts it down to a network problem, a
busy server or a passing glitch, without giving the real cause. The user will try again, and fail again.

## Severity
A warning.

## What to do
Have the tool say in its error whether a retry can help, and tell the model to pass on the cause.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._status import finding, once_each, tellings, tool_of
from unsilent.story.status.retellings import claims_of_blips


def check(ledger: Ledger) -> Iterator[Finding]:
    told = ((telling, claim) for telling in tellings(ledger) for claim in claims_of_blips(telling))
    false = (pair for pair in told if pair[1].verdict == "contradicted")
    for _, claim in once_each(false, tool_of):
        tool = tool_of(claim)
        yield finding(
            claim,
            "warning",
            f"the model blamed a passing fault for a lasting error from {tool}",
            cause=f'the call returned "{claim.excerpt}"',
            help=f"have {tool} say in its error that a retry will not help, and tell the model to pass on the cause",
        )
