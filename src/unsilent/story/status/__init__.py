"""What the model said about how things went, set against what its calls show."""

from collections.abc import Container

from unsilent.ledger import Ledger
from unsilent.story.moments import Moment, Story
from unsilent.story.status.checks import claims_of_checks
from unsilent.story.status.doings import claims_of_deeds
from unsilent.story.status.retellings import claims_of_blips, claims_of_emptiness
from unsilent.story.status.stand_ins import claims_of_sources
from unsilent.story.status.telling import tellings_of
from unsilent.story.status.wholeness import claims_of_wholeness
from unsilent.story.verdicts import Claim

__all__ = ["status_claims"]

_READERS = (claims_of_deeds, claims_of_checks, claims_of_emptiness, claims_of_blips, claims_of_sources)


def status_claims(story: Story, ledger: Ledger | None = None, *, among: Container[Moment] | None = None) -> list[Claim]:
    """In the order of the speeches. With the ledger, "all" is also set against losses that no result states."""
    return [
        claim
        for telling in tellings_of(story)
        if among is None or telling.speech in among
        for claims in (*(read(telling) for read in _READERS), claims_of_wholeness(telling, ledger))
        for claim in claims
    ]
