"""How long a client will wait for an answer, in seconds: 0 for ever, and None where we cannot tell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FOR_EVER = 1e9


def of_httpx(request: Any) -> float | None:
    limits = getattr(request, "extensions", {}).get("timeout")
    return _seconds(limits.get("read")) if isinstance(limits, dict) else None


def of_requests(args: tuple[Any, ...], kwargs: dict[str, Any]) -> float | None:
    """`args` are those of an adapter's `send`, after the request."""
    limit = args[1] if len(args) > 1 else kwargs.get("timeout")
    return _seconds(limit[1] if isinstance(limit, tuple) and len(limit) == 2 else limit)


def of_aiohttp(session: Any, kwargs: dict[str, Any]) -> float | None:
    limit = kwargs.get("timeout")
    if not (hasattr(limit, "total") or isinstance(limit, int | float)):
        if "timeout" in kwargs and limit is None:  # its meaning differs between versions
            return None
        limit = getattr(session, "_timeout", "unknown")
    parts = getattr(limit, "total", limit), getattr(limit, "sock_read", None)
    return _seconds(min((part for part in parts if part is not None), default=None))


def _seconds(limit: object) -> float | None:
    if limit is None:
        return 0
    if isinstance(limit, int | float) and limit >= 0:
        return float(limit) if limit < _FOR_EVER else 0
    return None
