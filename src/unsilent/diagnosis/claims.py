"""All that the model claimed in one story."""

from unsilent.ledger import Ledger
from unsilent.story import Story
from unsilent.story.facts import fact_claims
from unsilent.story.status import status_claims
from unsilent.story.verdicts import Claim


def claims_of(story: Story, ledger: Ledger | None = None) -> list[Claim]:
    """In the order in which they were said. With the ledger, also those that a loss belies."""
    return sorted([*status_claims(story, ledger), *fact_claims(story)], key=lambda claim: claim.speech.position)
