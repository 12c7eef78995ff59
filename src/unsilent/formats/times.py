"""Times as programs write them, and putting steps in order."""

import re
from datetime import datetime, timezone
from typing import Any

from unsilent.model import Step
from unsilent.text.patterns import compiled

_ISO = compiled(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?", re.IGNORECASE
)
_YEAR_5000 = 10**11
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def read_time(value: Any) -> float | None:
    """Seconds since the epoch, from ISO 8601 (UTC unless it says otherwise) or from a count in any usual unit."""
    if isinstance(value, str):
        iso = _ISO.fullmatch(value.strip())
        try:
            value = _from_iso(iso) if iso else float(value)
        except ValueError:
            return None
    if type(value) not in (int, float):
        return None
    for unit in (1, 10**3, 10**6, 10**9):
        if 0 <= value < _YEAR_5000 * unit:
            return float(value / unit)
    return None


def in_order(steps: list[Step]) -> list[Step]:
    """A step with no time stays behind the one that it follows in the file."""
    starts: dict[Step, float] = {}
    latest = 0.0
    for step in steps:
        latest = starts[step] = latest if step.started is None else step.started
    return sorted(steps, key=starts.__getitem__)


def _from_iso(parts: re.Match[str]) -> float:
    # Before 3.11, `fromisoformat` takes neither `Z` nor nanoseconds.
    day, clock, fraction, hours, minutes = parts.groups()
    moment = datetime.fromisoformat(f"{day}T{clock}{hours or '+00'}:{minutes or '00'}")
    return (moment - _EPOCH).total_seconds() + float(f"0.{fraction or 0}")
