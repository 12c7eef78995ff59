"""The loop of a process that checks runs. The rules are loaded when the first run is due."""

import threading
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from unsilent.monitor.deputy import Deputy
from unsilent.monitor.limits import limited
from unsilent.monitor.pacing import Pace
from unsilent.monitor.process import Parent
from unsilent.monitor.projects import WatchedStores
from unsilent.store import Claim, Store, StoreError
from unsilent.text.remembering import remember_up_to

if TYPE_CHECKING:
    from unsilent.monitor.checking import Checker
    from unsilent.monitor.telling import Teller

BATCH = 20
TURN_SECONDS = 2.0
"""After this long, the rest of a batch goes back for other workers, and other projects get their turn."""
POLL_SECONDS = 0.25
LAST_CHECKS_SECONDS = 15.0
REMEMBERED_BYTES = 32 << 20


class Worker:
    def __init__(self, parent: Parent) -> None:
        self._parent, self._spec = parent, parent.plan.settings.monitor
        self._projects = WatchedStores(parent.plan, parent.notify)
        self._checkers: dict[Store, Checker] = {}
        self._paces: dict[Store, Pace] = {}
        self._teller: Teller | None = None
        self._held: tuple[Store, list[Claim]] | None = None

    def run(self) -> None:
        parent, deputy = self._parent, Deputy(self._parent, self._projects)
        remember_up_to(REMEMBERED_BYTES)
        threading.Thread(target=self._renew_leases, daemon=True).start()
        while not parent.stopping.is_set():
            if not self._round(self._spec.quiet_seconds):
                parent.stopping.wait(POLL_SECONDS)
            deputy.keep_log()
        if parent.is_waiting and parent.plan.reported_origin:  # someone is reading, who wants the last runs too
            deadline = time.monotonic() + LAST_CHECKS_SECONDS
            self._projects.stores(look=True)
            while self._round(0, is_last=True) and time.monotonic() < deadline:
                pass
        self._projects.close()

    def _round(self, quiet: float, is_last: bool = False) -> bool:
        """True if any run was due."""
        stores, was_busy = self._projects.stores(), False
        self._checkers = {store: checker for store, checker in self._checkers.items() if store in stores}
        self._paces = {store: self._paces.get(store) or Pace(store) for store in stores}
        for store in stores:
            with self._projects.guarded("runs are waiting to be checked"):
                silence = quiet + self._paces[store].sort(at_once=is_last)  # a run only seems quiet since the sort
                if claims := store.checks.claim(BATCH, quiet=silence, lease=self._spec.lease_seconds, sorts=False):
                    was_busy |= self._turn(store, claims, is_last)
        return was_busy

    def _turn(self, store: Store, claims: list[Claim], is_last: bool) -> bool:
        self._held, was_busy = (store, claims), False
        try:
            checker = self._checker(store)
            deadline = time.monotonic() + TURN_SECONDS
            while claims and time.monotonic() < deadline and is_last == self._parent.stopping.is_set():
                if is_last and claims[0].is_backlog:
                    break
                self._check(checker, claims[0], store)
                del claims[0]
                was_busy = True
        finally:
            self._held = None
            if claims:
                with suppress(StoreError):  # the leases then run out
                    store.checks.release(claims)
        return was_busy

    def _checker(self, store: Store) -> "Checker":
        from unsilent.monitor.checking import Checker
        from unsilent.monitor.telling import Teller

        self._teller = self._teller or Teller(self._parent)
        if store not in self._checkers:
            self._checkers[store] = Checker(store, self._parent.plan.settings, partial(limited, self._spec))
        return self._checkers[store]

    def _check(self, checker: "Checker", claim: Claim, store: Store) -> None:
        checked, new = checker.check(claim)
        if new is not None and self._teller:
            self._teller.tell(store, claim, checked, new)

    def _renew_leases(self) -> None:
        while True:
            time.sleep(self._spec.lease_seconds / 4)
            if held := self._held:
                with suppress(StoreError, MemoryError):
                    held[0].checks.renew(list(held[1]), self._spec.lease_seconds)
