"""What was sent to a model, set against what its server says it read."""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from unsilent.ledger.reconcile.servers import may_cut
from unsilent.model import Limit, Step
from unsilent.text.phrasing import counted
from unsilent.text.tokens import Count

if TYPE_CHECKING:
    from unsilent.ledger.reconcile.series import Series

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


class Known(Struct, frozen=True, kw_only=True):
    """What the recording and the settings say of a call, with nothing counted. `Reading` explains the fields."""

    reported: int | None
    window: Limit | None
    window_is_hint: bool
    countable: bool
    limit: int | None
    """A limit on the prompt that is known to be in force."""


class Verdict(Struct, frozen=True, kw_only=True):
    """What follows from our own count. `Reading` explains the fields."""

    sent: int
    basis: Basis
    count: Count
    cut: Cut | None = None
    miscount: str = ""


class Reading:
    """It counts, and loads a vocabulary, only when asked for something that takes that."""

    def __init__(self, series: "Series", step: Step) -> None:
        self._series, self._step = series, step
        known = series.known[step]
        self.reported, self.window = known.reported, known.window
        self.window_is_hint = known.window_is_hint
        """The window is from the table of models, not from the user, the request or the server."""
        self.countable = known.countable
        """False when the recording's text is not what the model was given: gaps, attachments, server history, edits."""
        self._is_comparable = self.reported is not None and not (step.request and step.request.from_transcript)

    @cached_property
    def _verdict(self) -> Verdict:
        return self._series.verdict(self._step)

    @property
    def sent(self) -> int:
        """Our count of the whole request."""
        return self._verdict.sent

    @property
    def basis(self) -> Basis:
        return self._verdict.basis

    @property
    def count(self) -> Count:
        """The range of our count, before any calibration on other calls."""
        return self._verdict.count

    @property
    def is_in_doubt(self) -> bool:
        """Our count may show a cut or a miscount. Ask this before `sent`, which may load a vocabulary."""
        return self._is_comparable and self._series.is_in_doubt(self._step)

    @property
    def cut(self) -> Cut | None:
        return self._verdict.cut if self.is_in_doubt else None

    @property
    def miscount(self) -> str:
        """A harmless reason that would explain a low reported count."""
        return self._verdict.miscount if self.is_in_doubt else ""

    @property
    def may_cut(self) -> bool:
        """The endpoint shortens a request that does not fit, and does not say so."""
        return may_cut(self._step)

    @property
    def size(self) -> int:
        """The best figure for the whole request: the server's, unless it cut or miscounted."""
        return self.sent if self.reported is None or self.cut or self.miscount else self.reported

    def reaches(self, tokens: float) -> bool:
        """Whether `size` is at least that, with no vocabulary for a request that is far smaller."""
        return (self.reported is not None or self._series.may_reach(self._step, tokens)) and self.size >= tokens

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
