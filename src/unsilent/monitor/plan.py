"""What a worker's process is started with, and what it sends back."""

from typing import Literal

from msgspec import Struct

from unsilent.model import Settings
from unsilent.store import Location

Role = Literal["checker", "keeper"]


class Plan(Struct, frozen=True, kw_only=True):
    location: Location
    settings: Settings
    only_project: str | None = None
    reported_origin: str | None = None
    """New findings in runs from this origin are sent back, each time as a `Report`."""
    keeper: Literal["standing", "on call", "apart"] = "standing"
    """Whether a crew's keeper starts with it, or when a checker calls for it, or never because another crew has one."""


class Notice(Struct, frozen=True):
    """The same trouble gives the same text, so that it can be said once and counted."""

    text: str


class CallForKeeper(Struct, frozen=True):
    pass
