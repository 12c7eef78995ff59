"""A checker keeps the audit log while that takes no more than its results, which spares the keeper's process."""

import math
import time

from unsilent.monitor.keeper import PATIENCE_SECONDS, ROUND_SECONDS
from unsilent.monitor.plan import CallForKeeper
from unsilent.monitor.process import Parent
from unsilent.monitor.projects import WatchedStores


class Deputy:
    """It reads no run for the log: one that has killed four workers would then go on killing them."""

    def __init__(self, parent: Parent, projects: WatchedStores) -> None:
        self._parent, self._projects = parent, projects
        self._next = -math.inf if parent.plan.keeper == "on call" else math.inf

    def keep_log(self) -> None:
        """If it is time to. Once it has called for the keeper, it leaves the log to that."""
        if time.monotonic() < self._next or self._parent.stopping.is_set():
            return
        from unsilent.audit import tidy
        from unsilent.audit.updating import MustBeRead

        for store in self._projects.stores():
            with self._projects.guarded("the audit log is waiting"):
                try:
                    tidy(store, self._parent.plan.settings, limits=None, patience=PATIENCE_SECONDS)
                except MustBeRead:
                    self._parent.send(CallForKeeper())
                    self._next = math.inf
                    return
        self._next = time.monotonic() + ROUND_SECONDS
