"""Patterns in which records go that no ranking or filter would leave."""

from itertools import pairwise

from unsilent.ledger.match import WHOLE
from unsilent.ledger.split import Record
from unsilent.ledger.tally import Tally

_MIN_KEPT, _MIN_LOST = 5, 3


def pattern_of(tally: Tally) -> tuple[str, str] | None:
    """What happened to the records, and what to look for."""
    if tally.collection.is_prose or tally.cut or len(tally.kept) < _MIN_KEPT or tally.where == "the tail":
        return None
    if period := _period(tally):
        return f"one record in every {period} was left out", (
            f"look at the bounds of batches or pages of {period}: an end may be taken as inclusive, or one short"
        )
    if field := next((name for name in tally.kept[0].names if _is_kept_once(tally, name)), None):
        return f"one record was kept for each {field}", (
            f"look for a dict, a set or a removal of duplicates by {field}; key it by something that is unique"
        )
    return None


def _period(tally: Tally) -> int | None:
    places = [place for place, fate in enumerate(tally.fates) if fate != WHOLE]
    steps = {later - earlier for earlier, later in pairwise(places)}
    if len(places) < _MIN_LOST or len(steps) > 1:
        return None
    period = steps.pop()
    return period if period > 2 and places[0] <= period and tally.before - places[-1] <= period + 1 else None


def _is_kept_once(tally: Tally, field: str) -> bool:
    kept = {_value(record, field) for record in tally.kept}
    return (
        len(kept) == len(tally.kept)
        and len(tally.lost) > 1
        and all(_value(record, field) in kept for record in tally.lost)
    )


def _value(record: Record, field: str) -> str | None:
    return record.values[record.names.index(field)] if field in record.names else None
