"""The checkable facts that the model stated, each set against what it had been shown."""

from unsilent.story.facts.amounts import amount_claims
from unsilent.story.facts.counts import count_claims
from unsilent.story.facts.currencies import currency_claims
from unsilent.story.facts.figures import figure_claims
from unsilent.story.facts.identifiers import id_claims
from unsilent.story.facts.provenance import was_given
from unsilent.story.facts.quotations import quotation_claims
from unsilent.story.facts.values import value_claims
from unsilent.story.moments import Speech, Story
from unsilent.story.verdicts import Claim

__all__ = ["fact_claims", "was_given"]


def fact_claims(story: Story) -> list[Claim]:
    """Reply by reply. Their kinds are `amount`, `count`, `value`, `currency`, `id`, `quotation` and `figure`."""
    return story.fact(_claims)


def _claims(story: Story) -> list[Claim]:
    amounts: dict[Speech, list[Claim]] = {}
    for claim in amount_claims(story):
        amounts.setdefault(claim.speech, []).append(claim)
    claims = []
    for speech in story.speeches:
        found = amounts.get(speech, [])
        for read in (count_claims, value_claims, id_claims, quotation_claims):
            found += read(story, speech)
        if changed := list(currency_claims(story, speech)):
            sentences = {claim.words for claim in changed}  # a right number does not support these
            found = changed + [claim for claim in found if claim.verdict != "supported" or claim.words not in sentences]
        claims += [*found, *figure_claims(story, speech, judged={claim.words for claim in found})]
    return claims
