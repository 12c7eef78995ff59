"""A look failed, and the model said that there was nothing there.

## What it finds
The last call returned "not found" or another error, and the reply says that the file, folder or table is empty, or that
there are no records, with no word of the error. To say that there is no such order, when the order was not found, is
true and is left alone.

## Severity
A warning.

## What to do
Have the tool say in its error that nothing is known about the contents, and what to try instead. For "not found", check
the path, the name and the working directory.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._status import finding, once_each, tellings, tool_of
from unsilent.story.status.retellings import claims_of_emptiness


def check(ledger: Ledger) -> Iterator[Finding]:
    told = ((telling, claim) for telling in tellings(ledger) for claim in claims_of_emptiness(telling))
    false = (pair for pair in told if pair[1].verdict == "contradicted")
    for _, claim in once_each(false, tool_of):
        tool = tool_of(claim)
        yield finding(
            claim,
            "warning",
            f"the model reported nothing there, but what it asked {tool} for {claim.reason.removeprefix('it ')}",
            cause=f'the call returned "{claim.excerpt}"',
            help=f"have {tool} say in its error that the contents are unknown, and what to try instead",
        )
