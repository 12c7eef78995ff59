"""The stores of a server's projects, each opened when it is first needed."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial

from unsilent.model import Event, Settings
from unsilent.store import Location, Store, StoreError, Writer, list_projects, open_store

ORIGIN = "unsilent serve"
"""The same at every start, so that a trace or a conversation goes on across a restart."""
_LINGER_SECONDS = 0.1
"""For relayed calls, whose clients do not wait for the store."""
_PAUSE_SECONDS = 2.0
_FAILURE_SECONDS = 10.0


class Projects:
    """Any thread may use it. `submit` never blocks; the other methods may, and may raise `StoreError`."""

    def __init__(self, location: Location, settings: Settings, *, create: bool = True) -> None:
        self.location, self._settings, self._create = location, settings, create
        """Its project is the server's own."""
        self._readers: dict[str, Store] = {}
        self._written: dict[str, Store] = {}
        self._writers: dict[str, Writer] = {}
        self._opening: dict[str, threading.Lock] = {}
        self._unopened: dict[str, tuple[float, str]] = {}
        self._waiting: dict[Future[None], tuple[str, int]] = {}
        self._failed_at = float("-inf")
        self._lock, self._open = threading.Lock(), ExitStack()

    def close(self) -> None:
        self.finish_writing()
        self._open.close()

    def finish_writing(self) -> None:
        """Stores what is waiting."""
        for writer in list(self._writers.values()):
            writer.close()

    def names(self) -> list[str]:
        return list_projects(self.location)

    def reader(self, name: str) -> Store:
        """Not the writer's, which must not wait for a query."""
        store = self._opened(name, self._readers)
        store.search_literally()
        return store

    def writer(self, name: str) -> Writer:
        self._opened(name, self._written)
        return self._writer(name)

    def submit(
        self, name: str, events: Sequence[Event], *, will_be_resent: bool = False, origin: str | None = None
    ) -> "Future[None]":
        """As `Writer.submit`."""
        stored = self._writer(name).submit(events, will_be_resent=will_be_resent, origin=origin)
        self._waiting[stored] = name, len(events)
        stored.add_done_callback(self._note_outcome)
        return stored

    def waiting(self, name: str | None = None) -> int:
        """Events that are not stored yet, of one project or of all."""
        return sum(count for whose, count in self._waiting.copy().values() if name in (None, whose))

    def lost(self, name: str) -> int:
        """Events that this process could not store, and that nobody will send again."""
        writer = self._writers.get(name)
        return sum(writer.lost.copy().values()) if writer else 0

    @property
    def is_failing(self) -> bool:
        """The last write failed. That is forgotten after a while, since a node that is called unready gets no more."""
        return time.monotonic() - self._failed_at < _FAILURE_SECONDS

    def _writer(self, name: str) -> Writer:
        """It opens the store in its own thread, so that one project's trouble holds up no other."""
        with self._lock:
            if name not in self._writers:
                self._writers[name] = Writer(partial(self._opened, name, self._written), ORIGIN, linger=_LINGER_SECONDS)
            return self._writers[name]

    def _opened(self, name: str, stores: dict[str, Store]) -> Store:
        if name not in stores:
            with self._opening.setdefault(name, threading.Lock()):
                if name not in stores:
                    stores[name] = self._open_another(name)
        return stores[name]

    def _open_another(self, name: str) -> Store:
        """After a failure it fails at once for a while, so that nothing piles up behind a database that hangs."""
        until, reason = self._unopened.get(name, (0.0, ""))
        if reason and time.monotonic() < until:
            raise StoreError(reason)
        try:
            return self._open.enter_context(open_store(self.location, self._settings, self._create, project=name))
        except StoreError as error:
            if self._create:
                self._unopened[name] = time.monotonic() + _PAUSE_SECONDS, str(error)
            raise

    def _note_outcome(self, stored: "Future[None]") -> None:
        del self._waiting[stored]
        self._failed_at = time.monotonic() if stored.exception() else float("-inf")
