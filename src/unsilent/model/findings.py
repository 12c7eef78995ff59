"""What a check says about a run."""

from typing import Literal

from msgspec import Struct

from unsilent.model.runs import Layer

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
LossKind = Literal["window", "unit", "output", "history", "tool_result", "top_k", "pagination"]


class Evidence(Struct, frozen=True, kw_only=True):
    step: int
    line: int | None
    path: str
    excerpt: str


class Loss(Struct, frozen=True, kw_only=True):
    kind: LossKind
    before: int | None = None
    """Records at the source; None where unknown."""
    after: int | None = None
    """Whole records that arrived; None where unknown."""
    missing: tuple[str, ...] = ()
    """Every record that did not arrive whole, in the source's order."""
    cut: tuple[str, ...] = ()
    """Those of `missing` that arrived in part."""
    estimated: bool = False
    """The counts follow from token counts, not from the text itself."""


class Stage(Struct, frozen=True, kw_only=True):
    """One row of the ledger: what there was at one point between the source and the answer."""

    step: int
    label: str
    records: int | None = None
    chars: int | None = None
    tokens: int | None = None
    messages: dict[str, int] | None = None
    """For a request: how many messages of each role."""
    text: str = ""
    lost_here: bool = False


class Finding(Struct, frozen=True, kw_only=True):
    id: str = ""
    rule: str = ""
    family: str = ""
    severity: Severity
    layer: Layer
    step: int
    line: int | None
    message: str
    missing: str = ""
    """What went, in words."""
    cause: str = ""
    help: str = ""
    tool: str | None = None
    evidence: tuple[Evidence, ...] = ()
    loss: Loss | None = None
    ledger: tuple[Stage, ...] = ()
    caused_by: str | None = None


class Skipped(Struct, frozen=True, kw_only=True):
    """A check that the recording cannot support."""

    rule: str = ""
    reason: str
    help: str = ""
    """How to record so that it can be checked."""
    steps: tuple[int, ...] = ()
