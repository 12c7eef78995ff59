"""The model named an id that nothing had shown it.

## What it finds

An id in a reply that is in no result, instruction, tool definition or user message, where either the results hold ids
of the same shape, or the reply calls it an order number, a confirmation code or the like.

Not reported: an id in another formatting, an example, an id in code or in the model's own arguments, a date, a name
such as `SHA-256`, and anything in a recording that lacks part of what the model was given. After a cut result,
[`detail-beyond-cut`](#detail-beyond-cut) reports it instead. The search ends after 50 ids without a source in one
conversation.

## Severity

A warning.

## What to do

Have the tool return the id that the user needs, and check the ids in a reply against the results before it is sent.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._facts import claims_of, cut_before, finding, some_of


def check(ledger: Ledger) -> Iterator[Finding]:
    for story, claims in claims_of(ledger, "id", "contradicted"):
        if found := [claim for claim in claims if not cut_before(ledger, story, claim.speech, claim.action)]:
            yield finding(
                "warning",
                found,
                message=f"the reply names {some_of([claim.words for claim in found])}, which the model was never shown",
                cause=f"{found[0].words} {found[0].reason.removeprefix('it ')}",
                help="have the tool return the id that the user needs, and check a reply's ids against the results",
            )
