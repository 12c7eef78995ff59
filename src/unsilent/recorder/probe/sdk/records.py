"""`source`, `stage` and `dropped`."""

from __future__ import annotations

from collections import deque

from .. import is_recording, link, scope, sites, steps
from ..interruptions import is_interruption
from ..safety import guard
from .errors import require_text, wrong_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Records = TypeVar("Records")
    Key = str | Callable[[Any], object] | None

_COLLECTIONS: tuple[Any, ...] = (list, tuple, set, frozenset, deque, type({}.values()), type({}.keys()))


def source(name: str, records: Records, *, key: Key = None, total: int | None = None, batches: bool = False) -> Records:
    """Declare records that the model should see, and return them as they are.

    `key` is the field that names a record, or a function from a record to its name. `total` is how many exist, if
    these are only some. `batches` tells strict mode that they are to be spread over several requests.
    """
    _require("source", name, key)
    if total is not None and not hasattr(type(total), "__index__"):
        raise wrong_type("source", "total", "a whole number", total)
    if is_recording():
        _declare("source", name, records, key, batches, total)
    return records


def stage(name: str, records: Records, *, key: Key = None, batches: bool = False) -> Records:
    """Declare what is left after a step of a pipeline, and return it as it is. The arguments are those of `source`."""
    _require("stage", name, key)
    if is_recording():
        _declare("stage", name, records, key, batches, None)
    return records


def dropped(records: object, *, reason: str) -> None:
    """Declare that these records, or those with these keys, are left out or shortened on purpose."""
    require_text("dropped", "reason", reason)
    if is_recording():
        with guard("declaring dropped records"):
            steps.emit("dropped", "dropped", site=sites.caller(), declared=True, reason=reason, **_contents(records))


def _require(function: str, name: object, key: object) -> None:
    require_text(function, "name", name)
    if not (key is None or isinstance(key, str) or callable(key)):
        raise wrong_type(function, "key", "a field's name or a function", key)


def _declare(kind: str, name: str, records: object, key: Key, batches: bool, total: int | None) -> None:
    with guard("declaring records"):
        naming: dict[str, Any] = {"keys": _keys(name, records, key)} if callable(key) else {"key": key}
        count = None if total is None else int(total)
        fields = {**naming, **_contents(records), "total": count, "batches": True if batches else None}
        steps.emit(kind, name, site=sites.caller(), declared=True, **fields)


def _contents(records: object) -> dict[str, Any]:
    kind = type(records)
    if hasattr(kind, "__next__") or hasattr(kind, "__anext__"):
        reason = f"the records are an iterator ({kind.__name__}), which cannot be read without using it up"
        return {"gaps": [{"part": "output", "reason": reason, "remedy": "pass a list: `records = list(records)`"}]}
    return {"output": records}


def _keys(name: str, records: Any, key: Callable[[Any], object]) -> list[str] | None:
    """In the order of the copy. A subclass's own `__iter__` is not run, as it is not for the copy."""
    records = dict.values(records) if issubclass(type(records), dict) else records
    base = next((base for base in _COLLECTIONS if issubclass(type(records), base)), None)
    try:
        return [str(key(record)) for record in list(base.__iter__(records))] if base else None
    except Exception as error:
        if is_interruption(error):
            raise
        run = scope.current().live_run
        link.count_loss(run.id if run else None, f"the `key` function for {name} raised {type(error).__name__}")
        return None
