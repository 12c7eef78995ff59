"""What the guards raise."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unsilent.model import Layer


class GuardError(Exception):
    """`kind` names the cause, `layer` says where it lies, and `advice` says what to try."""

    layer: Layer = "runtime"

    def __init__(
        self,
        message: str,
        *,
        kind: str = "error",
        layer: Layer | None = None,
        advice: str = "",
        retryable: bool = False,
        retry_after: float | None = None,
        problems: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.message, self.kind, self.advice = message, kind, advice
        self.layer = layer or self.layer
        self.retryable, self.retry_after = retryable, retry_after
        self.problems = tuple(problems)
        """Each thing that is wrong, where the message may name only the first few."""

    def __str__(self) -> str:
        return f"{self.message} [{self.kind}, {self.layer} layer]"

    def for_model(self) -> str:
        """JSON, with no traceback, and with credentials masked."""
        from unsilent.guards.wording import masked
        from unsilent.text.jsontext import dumps

        error: dict[str, Any] = {"kind": self.kind, "message": masked(self.message), "retryable": self.retryable}
        if self.retry_after is not None:
            error["retry_after_seconds"] = round(self.retry_after, 1)
        if self.advice:
            error["try"] = self.advice
        return dumps({"error": error})


class InputError(GuardError):
    layer = "input"


class PlanError(GuardError):
    layer = "orchestration"


class StepLimitError(GuardError):
    layer = "orchestration"


class ToolError(GuardError):
    layer = "tool"


class RequestError(GuardError):
    layer = "orchestration"


class ParseError(GuardError):
    layer = "parse"


class HealthError(GuardError):
    """Its layer is the stage that the check stood before."""
