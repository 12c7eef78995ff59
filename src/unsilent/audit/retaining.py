"""Removing old runs, once their high-risk calls are in the log."""

from contextlib import nullcontext, suppress

from unsilent.audit.updating import Limits, bring_up_to_date
from unsilent.model import Settings
from unsilent.store import Busy, Pruned, Store
from unsilent.store.pruning import forget_old_alerts
from unsilent.text.sizes import read_age, read_size


def tidy(
    store: Store, settings: Settings, *, limits: Limits | None = nullcontext, patience: float = 0
) -> Pruned | None:
    """For any number of workers to call, now and then. None: no retention is set, or another process is at it."""
    max_age, max_bytes = retention_in(settings)
    with suppress(Busy), store.database.using("write"), store.database.turn_to_prune(wait=False):
        forget_old_alerts(store.database)
        logged = bring_up_to_date(store, settings, limits=limits, patience=patience)
        if max_age or max_bytes:
            return store.prune(max_age=max_age, max_bytes=max_bytes, up_to=logged)
    return None


def retention_in(settings: Settings) -> tuple[float | None, int | None]:
    """In seconds and in bytes."""
    age, size = settings.retention.max_age, settings.retention.max_size
    return read_age(age) if age else None, read_size(size) if size else None


def prune(store: Store, settings: Settings, *, max_age: float | None = None, max_bytes: int | None = None) -> Pruned:
    """`Store.prune`, of the runs that the log has gone through."""
    return store.prune(max_age=max_age, max_bytes=max_bytes, up_to=bring_up_to_date(store, settings))
