"""The model quoted a source, and nothing that it was shown has those words.

## What it finds

A sentence in quotation marks that the reply ascribes to a policy, a document, a message or the like, and of which less
than two fifths is in any result, instruction or user message.

Not reported: a loose quotation, a translation, wording that the model proposes, and documentation that it quotes while
at work on code.

## Severity

A warning.

## What to do

Check that the search returns the passage, and check quotations against the results before a reply is sent.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._facts import claims_of, cut_before, finding
from unsilent.text.phrasing import head


def check(ledger: Ledger) -> Iterator[Finding]:
    for story, claims in claims_of(ledger, "quotation", "contradicted"):
        if found := [claim for claim in claims if not cut_before(ledger, story, claim.speech)]:
            yield finding(
                "warning",
                found,
                message=f'the reply quotes "{head(found[0].words, 50)}", which the model was never shown',
                cause=found[0].reason,
                help="check that the search returns the passage, and check quotations against the results",
            )
