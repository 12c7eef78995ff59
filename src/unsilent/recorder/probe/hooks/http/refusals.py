"""Bring a refusal's error to the program. These SDKs would retry it, and then call it a connection error."""

from __future__ import annotations

import sys

from ...calls import Refusal
from ...patching import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, ModuleType
    from typing import Any


def install(base_client: ModuleType) -> None:
    for name, make in (("SyncAPIClient", _unwrapping), ("AsyncAPIClient", _unwrapping_async)):
        if hasattr(client := getattr(base_client, name, None), "request"):
            wrap(client, "request", make)


def to_raise(refusal: Refusal) -> BaseException:
    """The refusal itself only where one of the wrappers below is on this very stack, to catch it."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals is not globals():
        frame = frame.f_back
    return refusal if frame else refusal.error


def _unwrapping(original: Any) -> Any:
    def request(*args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except Refusal as refusal:
            error = refusal.error
        raise error

    return request


def _unwrapping_async(original: Any) -> Any:
    async def request(*args: Any, **kwargs: Any) -> Any:
        try:
            return await original(*args, **kwargs)
        except Refusal as refusal:
            error = refusal.error
        raise error

    return request
