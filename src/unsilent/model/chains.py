"""A failure, from its root cause to what was seen of it."""

from typing import Literal

from msgspec import Struct

from unsilent.model.runs import Layer

Tie = Literal["parent and child", "call id", "same bytes", "same error", "evidence", "order"]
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
