"""Log records and crashes, which explain a run but are no reason to keep one.

A service may log a warning for each request, also for those that never call a model.
"""

from __future__ import annotations

from time import monotonic, time

from .. import link, scope, steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from ..scope import Run

MAX_HELD = 20
BURST = 200
"""Of each sort, this many are recorded at once, and then `PER_SECOND`."""
PER_SECOND = 5
_HELD = "asides"
_allowances: dict[str, tuple[float, float]] = {}


class _Held:
    def __init__(self) -> None:
        self.asides: list[tuple[str, str, scope.Scope, dict[str, Any]]] = []
        self.overflow = 0


def hold_for(run: Run) -> None:
    """Its asides wait until it has another step, and are forgotten if it never has."""
    run.state[_HELD] = _Held()
    if _release not in steps.observers:
        steps.observers.append(_release)


def record(kind: str, name: str, sort: str, describe: Callable[[], dict[str, Any]]) -> None:
    """`sort` is a plural, such as `warnings`. A flood of one sort does not crowd out another."""
    here = scope.current()
    run = here.live_run
    held = run.state.get(_HELD) if run and not run.announced else None
    if held is None and _is_allowed(sort):
        steps.emit(kind, name, **describe())
    elif held is None:
        link.count_loss(run.id if run else None, f"{sort} came faster than {PER_SECOND} a second")
    elif len(held.asides) < MAX_HELD:
        now = time()
        held.asides.append((kind, name, here, {**describe(), "started": now, "ended": now, "lane": steps.lane()}))
    else:
        held.overflow += 1


def _is_allowed(sort: str) -> bool:
    now = monotonic()
    left, then = _allowances.get(sort, (BURST, now))
    left = min(BURST, left + (now - then) * PER_SECOND)
    _allowances[sort] = (left - 1 if left >= 1 else left, now)
    return left >= 1


def _release(step: steps.Step, _head: Mapping[str, Any], _bodies: Mapping[str, bytes]) -> None:
    if step.run and (held := step.run.state.pop(_HELD, None)):
        for _ in range(held.overflow):
            link.count_loss(step.run.id, f"a request logged more than {MAX_HELD} records before its first step")
        for kind, name, within, fields in held.asides:
            steps.emit(kind, name, within=within, **fields)
