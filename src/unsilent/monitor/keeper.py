"""The process that keeps house: the delivery of alerts, the audit log, retention and sampling.

It is not the one that checks, so that neither holds up the other.
"""

import os
import threading
import time
from functools import partial

from unsilent.model import Settings
from unsilent.monitor.alerts import deliver
from unsilent.monitor.limits import limited
from unsilent.monitor.process import Parent
from unsilent.monitor.projects import WatchedStores
from unsilent.store import Store
from unsilent.store.sampling import Sampler

ROUND_SECONDS = 30.0
_LAST_SECONDS = 5.0
PATIENCE_SECONDS = 120.0
"""A run's check finds its high-risk calls too. If that takes longer, the log reads the run itself."""


def keep_house(parent: Parent) -> None:
    settings, projects = parent.plan.settings, WatchedStores(parent.plan, parent.notify)
    delivery = threading.Thread(target=deliver, args=(parent.plan, parent.stopping, parent.notify), daemon=True)
    delivery.start()
    threading.Thread(target=_end_soon, args=(parent,), daemon=True).start()
    samplers: dict[Store, Sampler] = {}
    while not parent.stopping.is_set():
        samplers = {store: samplers.get(store) or sampler_of(store, settings) for store in projects.stores(look=True)}
        for store, sampler in samplers.items():
            with projects.guarded("the audit log, retention and sampling are waiting"):
                tidy_up(store, settings, sampler)
        parent.stopping.wait(ROUND_SECONDS)
    projects.close()
    delivery.join()


def sampler_of(store: Store, settings: Settings) -> Sampler:
    return Sampler(store, settings.monitor.sample, settings.monitor.sample_after_hours * 3600)


def tidy_up(store: Store, settings: Settings, sampler: Sampler) -> None:
    if not store.newest_seq():
        return
    from unsilent import audit  # it reads runs as the rules do, which an empty store has no need of

    limits = partial(limited, settings.monitor, TimeoutError)  # the log then notes the run as unreadable
    if settings.monitor.sample < 1:
        sampler.thin(audit.bring_up_to_date(store, settings, limits=limits, patience=PATIENCE_SECONDS))
    audit.tidy(store, settings, limits=limits, patience=PATIENCE_SECONDS)


def _end_soon(parent: Parent) -> None:
    """Whatever is then under way is a transaction, or has a lease."""
    parent.stopping.wait()
    time.sleep(_LAST_SECONDS)
    os._exit(0)
