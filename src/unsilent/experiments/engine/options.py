"""The options that every experiment takes."""

import math
import os
from collections.abc import Mapping
from typing import Any, TypedDict

from msgspec import Struct


class Options(TypedDict, total=False):
    """For `**options: Unpack[Options]`. `docs/experiments.md` gives their meaning."""

    fields: Mapping[str, Any] | None
    yes: bool
    fresh: bool
    cap_tokens: int | None
    cap_cost: float | None
    prices: tuple[float, float] | None
    concurrency: int | None
    requests_per_minute: float | None
    tokens_per_minute: float | None
    timeout: float
    quiet: bool
    store: str | os.PathLike[str] | None
    config: str | os.PathLike[str] | None


class Chosen(Struct, frozen=True, kw_only=True):
    """`Options`, checked and with their defaults."""

    fields: Mapping[str, Any] | None = None
    yes: bool = False
    fresh: bool = False
    cap_tokens: int | None = None
    cap_cost: float | None = None
    prices: tuple[float, float] | None = None
    concurrency: int | None = None
    requests_per_minute: float | None = None
    tokens_per_minute: float | None = None
    timeout: float = 600.0
    quiet: bool = False
    store: str | os.PathLike[str] | None = None
    config: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        for name in ("cap_tokens", "cap_cost", "concurrency", "requests_per_minute", "tokens_per_minute", "timeout"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be a number above 0, not {value!r}")
        if self.prices is not None and (len(self.prices) != 2 or not all(0 <= p < math.inf for p in self.prices)):
            raise ValueError("prices must be two numbers: for a million input tokens, and for a million output tokens")
        if self.cap_cost is not None and self.prices is None:
            raise ValueError("a cap on the cost needs prices")
