"""What a recording shows about the approval of one call."""

from typing import Literal

from msgspec import Struct

from unsilent.model import Evidence

State = Literal["approved", "confirmed", "ordered", "pending", "answered", "denied", "changed", "none"]


class Approval(Struct, frozen=True, kw_only=True):
    state: State
    """`approved` at an approval step, `confirmed` by the user's yes, `ordered` in the user's own words.

    `answered` is a decision that is neither a yes nor a no.
    """
    by: str = ""
    words: str = ""
    """The decision as it was given. For `changed`, what differs."""
    evidence: tuple[Evidence, ...] = ()
    is_recorded: bool = False
    """It comes from an approval step, and not from the conversation."""
    is_binding: bool = False
    """It is surely about this call, and came before it."""


NONE = Approval(state="none")
