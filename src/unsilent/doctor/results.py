"""What one check found."""

from typing import Literal

from msgspec import Struct


class Check(Struct, frozen=True):
    name: str
    state: Literal["ok", "failed", "not checked"]
    detail: str
    help: str = ""
