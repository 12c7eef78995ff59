"""What was sent to a model, set against what its server says it read."""

from typing import Literal

from msgspec import Struct

from unsilent.model import Limit
from unsilent.text.phrasing import counted
from unsilent.text.tokens import Count

Basis = Literal["exact", "calibrated", "estimate"]

# at_limit: the count is a limit known to be in force.   halved: it is what newer Ollama leaves of a window.
# round: it is a usual window size.                      short: it is under what the request must have cost.
# stalled: it did not grow with the request.             shifted: prompt and reply together outgrew the window.
Sign = Literal["at_limit", "halved", "round", "short", "stalled", "shifted"]

AGREES = 0.1
"""Two counts within this share of each other agree."""
DISAGREES = 0.3
"""Beyond this share, something is miscounted or lost."""


class Cut(Struct, frozen=True, kw_only=True):
    """Why we think that the server did not keep the whole request."""

    sign: Sign
    certain: bool
    limit: int | None = None
    """The limit that cut, where it is known or follows from the count."""
    earlier: tuple[int, int] | None = None
    """For a stall: our count and the server's for the smaller request that it is compared with."""


class Reading(Struct, frozen=True, kw_only=True):
    sent: int
    """Our count of the whole request."""
    basis: Basis
    reported: int | None
    window: Limit | None
    count: Count
    """The range of our count, before any calibration on other calls."""
    countable: bool = True
    """False when the recording's text is not what the model was given: gaps, attachments, server history or edits."""
    window_is_hint: bool = False
    """The window is from the table of models, not from the user, the request or the server."""
    cut: Cut | None = None
    miscount: str = ""
    """A harmless reason that would explain a low reported count."""
    may_cut: bool = False
    """The endpoint shortens a request that does not fit, and does not say so."""

    @property
    def size(self) -> int:
        """The best figure for the whole request: the server's, unless it cut or miscounted."""
        return self.sent if self.reported is None or self.cut or self.miscount else self.reported

    @property
    def summary(self) -> str:
        """A phrase for the report's "model read" row."""
        if self.reported is None:
            return "not reported"
        tokens = counted(self.reported, "token")
        if self.cut and self.cut.sign != "shifted":
            return f"{tokens} of about {self.sent:,} sent" if self.countable else f"{tokens}, the limit"
        # A calibration can rest on calls that were cut too, so it clears only a server that does not cut.
        if self.cut or not self.countable or (self.may_cut and self.basis != "exact"):
            return tokens
        if self.basis != "estimate" and self.reported >= 0.97 * self.sent:
            return f"{tokens}, all that was sent"
        return f"{tokens}, about what was sent" if abs(self.reported - self.sent) <= AGREES * self.sent else tokens
