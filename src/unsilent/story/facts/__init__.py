"""The checkable facts that the model stated, each set against what it had been shown."""

from unsilent.story.facts.provenance import was_given
from unsilent.story.moments import Story
from unsilent.story.verdicts import Claim

__all__ = ["fact_claims", "was_given"]


def fact_claims(story: Story) -> list[Claim]:
    """In the order in which they were said."""
    return []
