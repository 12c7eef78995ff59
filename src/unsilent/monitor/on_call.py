"""Workers that start when there is work, and give their memory back once there has long been none."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial

from msgspec.structs import replace

from unsilent.audit import is_behind
from unsilent.model import Settings
from unsilent.monitor.plan import Plan
from unsilent.monitor.projects import WatchedStores

LOOK_SECONDS = 0.5
IDLE_SECONDS = 300.0
_LOOKS_WHILE_AT_WORK = 10


@contextmanager
def on_call(plan: Plan, checkers: int, crew: Callable[[Plan, int], AbstractContextManager[object]]) -> Iterator[None]:
    """Only the keeper stays, and only if it has duties that fall due with no new event."""
    stays = _has_standing_duties(plan.settings)
    with crew(plan, 0) if stays else nullcontext():
        shift = _Shift(plan, partial(crew, replace(plan, keeper="apart" if stays else "on call"), checkers))
        try:
            yield
        finally:
            shift.end()


def _has_standing_duties(settings: Settings) -> bool:
    retention = settings.retention
    return bool(settings.alerts.receivers or retention.max_age or retention.max_size or settings.monitor.sample < 1)


class _Shift:
    def __init__(self, plan: Plan, crew: Callable[[], AbstractContextManager[object]]) -> None:
        self._plan, self._crew = plan, crew
        self._at_work: ExitStack | None = None
        self._lock, self._ending = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="unsilent-on-call", daemon=True)
        self._thread.start()

    def end(self) -> None:
        """It does not wait long for the thread, which a store that hangs may hold."""
        with self._lock:
            self._ending.set()
            if self._plan.reported_origin:  # someone is reading, who wants the last runs too
                self._staff(is_wanted=True)
            self._staff(is_wanted=False)
        self._thread.join(LOOK_SECONDS)

    def _watch(self) -> None:
        with closing(_Lookout(self._plan)) as lookout:
            wanted_until = -1.0
            while not self._ending.wait(IDLE_SECONDS / _LOOKS_WHILE_AT_WORK if self._at_work else LOOK_SECONDS):
                has_work, now = lookout.sees_work(), time.monotonic()
                if has_work:
                    wanted_until = now + IDLE_SECONDS
                with self._lock:
                    if not self._ending.is_set():
                        self._staff(is_wanted=now < wanted_until)

    def _staff(self, *, is_wanted: bool) -> None:
        if is_wanted and not self._at_work:
            self._at_work = ExitStack()
            self._at_work.enter_context(self._crew())
        elif self._at_work and not is_wanted:
            self._at_work.close()
            self._at_work = None


class _Lookout:
    """Trouble with a store counts as work, since it is the workers who tell of it."""

    def __init__(self, plan: Plan) -> None:
        self._troubles: list[str] = []
        self._projects, self._settings = WatchedStores(plan, self._troubles.append), plan.settings
        self._newest: dict[str, int] = {}

    def sees_work(self) -> bool:
        """Also work that has come and gone since the last look."""
        self._troubles.clear()
        has_work = False
        for store in self._projects.stores():
            with self._projects.guarded(""):
                lag, newest = store.checks.lag(quiet=0), store.sorted_seq()
                has_work |= self._newest.get(store.location.project, newest) != newest
                has_work |= bool(lag.unsorted or lag.due or lag.backlog) or is_behind(store, self._settings)
                self._newest[store.location.project] = newest
        return has_work or bool(self._troubles)

    def close(self) -> None:
        self._projects.close()
