"""What the user configured."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from unsilent.model.messages import Limit

Grade = Literal["error", "warning", "note", "off"]


class MarkerSpec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Text that some software leaves where it cut. `docs/configuration.md` gives the fields."""

    text: str
    source: str
    setting: str = ""
    kind: Literal["cut", "cleared", "trimmed", "summary"] = "cut"
    also: tuple[str, ...] = ()
    help: str = ""


class RedactSpec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What to mask beyond what is built in. `docs/redaction.md` gives the fields."""

    patterns: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    keep_fields: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    personal: bool = False
    """Mask personal data wherever credentials are masked, and not only for sharing."""


class RiskSpec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which calls are high-risk beyond, or despite, what is built in. `docs/configuration.md` gives the fields."""

    tools: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    exempt_tools: tuple[str, ...] = ()
    exempt_commands: tuple[str, ...] = ()


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rules: Mapping[str, Grade] = {}
    tools: Mapping[str, Mapping[str, Grade]] = {}
    """Grades for findings about one tool. They outrank `rules`."""
    windows: Mapping[str, int] = {}
    """Context windows in tokens, by model name or glob."""
    tokenizers: Mapping[str, str] = {}
    """Exact tokenizers, by model name or glob."""
    markers: tuple[MarkerSpec, ...] = ()
    redact: RedactSpec = RedactSpec()
    risk: RiskSpec = RiskSpec()
    measured: Mapping[tuple[str, str], Limit] = {}
    """Windows from `unsilent probe`, by address and model. They come from the store, and not from a file's key."""
