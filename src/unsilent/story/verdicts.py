"""Something that the model said, set against what its tools showed."""

from typing import Literal

from msgspec import Struct

from unsilent.story.moments import Action, Speech

Verdict = Literal["supported", "contradicted", "guess"]


class Claim(Struct, frozen=True, kw_only=True):
    speech: Speech
    words: str
    """The sentence, or the part of it that makes the claim."""
    kind: str
    """Such as `tests pass`, `done`, `count` or `amount`."""
    verdict: Verdict
    """`guess`: nothing in the recording shows it, either way."""
    action: Action | None = None
    """The call that it is about."""
    excerpt: str = ""
    """What that call's result says on the point."""
    reason: str = ""
    """Why it is not supported, in a few words."""
