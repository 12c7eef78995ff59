"""All that the model claimed in one story."""

from collections.abc import Container

from unsilent.ledger import Ledger
from unsilent.story import Moment, Story
from unsilent.story.facts import fact_claims
from unsilent.story.status import status_claims
from unsilent.story.verdicts import Claim


def claims_of(story: Story, ledger: Ledger | None = None, *, among: Container[Moment] | None = None) -> list[Claim]:
    """In the order in which they were said. With the ledger, also those that a loss belies."""
    facts = (claim for claim in fact_claims(story) if among is None or claim.speech in among)
    return sorted([*status_claims(story, ledger, among=among), *facts], key=lambda claim: claim.speech.position)
