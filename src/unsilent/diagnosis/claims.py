"""All that the model claimed in one story."""

from unsilent.story import Story
from unsilent.story.facts import fact_claims
from unsilent.story.verdicts import Claim


def claims_of(story: Story) -> list[Claim]:
    """In the order in which they were said."""
    return story.fact(_claims)


def _claims(story: Story) -> list[Claim]:
    return sorted(fact_claims(story), key=lambda claim: claim.speech.position)
