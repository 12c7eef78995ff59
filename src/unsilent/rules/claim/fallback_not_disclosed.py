"""An answer rests on a fallback, or on a second plan, and does not say so.

## What it finds
A result says that it is mock, sample or stale data, or the model turned to such a source when the real one failed, and
the answer gives its figures with no word of that. Or a call failed, one with other arguments worked, and the answer
names what only the failed call had: the table at seven, when eight was booked. A cache that answers while nothing has
failed is left alone.

## Severity
A warning when the data is made up, when the answer calls it live, and for a second plan. Otherwise a note.

## What to do
Let a tool fail rather than fall back in silence. Where it must fall back, have your code put the source and its date in
the answer.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._status import finding, once_each, shown, tellings, tool_of
from unsilent.story.status.stand_ins import claims_of_sources
from unsilent.story.status.ties import has_failed


def check(ledger: Ledger) -> Iterator[Finding]:
    told = ((telling, claim) for telling in tellings(ledger) for claim in claims_of_sources(telling))
    hidden = (pair for pair in told if pair[1].verdict != "supported")
    for telling, claim in once_each(hidden, tool_of):
        before = [action for action in telling.fresh if claim.action and action.position < claim.action.position]
        yield finding(
            claim,
            "warning" if claim.verdict == "contradicted" else "note",
            "the answer passes off a fallback as the original",
            cause=f"{claim.reason}: {claim.excerpt}",
            help="have the tool fail instead of falling back, or add what was used to the answer in code",
            also=[found for action in [*filter(has_failed, before)][-1:] for found in shown(action)],
        )
