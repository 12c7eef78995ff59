"""A failure, from its root cause to what was seen of it."""

from typing import Literal

from msgspec import Struct

from unsilent.model.runs import Layer

Tie = Literal["parent and child", "call id", "same bytes", "same error", "evidence", "plan step", "order"]
LayerState = Literal["fine", "failed", "affected", "not recorded"]


class Link(Struct, frozen=True, kw_only=True):
    step: int
    line: int | None = None
    layer: Layer
    message: str
    site: str = ""
    tool: str | None = None
    retries: tuple[int, ...] = ()
    """Earlier steps that tried the same, and failed too."""
    finding: str | None = None
    """The id of the finding that this link is."""
    also: tuple[str, ...] = ()
    """The ids of findings on this step that say the same."""
    plan_step: str = ""
    """For a tool call: the step of a plan that it carried out, in words."""
    tie: Tie | None = None
    """What joins it to the link before. None on the root."""
    shown: bool = True
    """The recording shows that tie; else it is inferred."""


class Chain(Struct, frozen=True, kw_only=True):
    links: tuple[Link, ...]
    """The root first, the symptom last."""
    layers: dict[Layer, LayerState]
    retry: str
    """Whether a retry can help: `yes`, `no`, `maybe` or `unknown`, then why."""
    other_model: str
    """Whether changing the model can help, in the same form."""
    next: str
    recovered: tuple[int, ...] = ()
    """The steps of other errors, which the run got over."""
    pattern: str = ""
    """For an error that comes and goes: what the failing requests share and the passing ones lack."""
    finding: str | None = None
    """The id of the finding that the chain's other findings stand under."""
    signature: str = ""
    """The same for the same failure in another run."""


class Fix(Struct, frozen=True, kw_only=True):
    """What somebody wrote down about a failure, with `unsilent learn`."""

    signature: str
    cause: str
    fix: str
    file: str = ""
    finding: str | None = None
    """In a run: the id of the finding that tells the failure."""
