"""`unsilent view`: the page alone, with runs checked in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unsilent.monitor.checking import check_due
from unsilent.server.serving import guarded_app, serve_until_signal
from unsilent.server.site import Site
from unsilent.server.web import add_web
from unsilent.server.web.questions import Desk, Question
from unsilent.server.web.routes import PREPARE
from unsilent.store import StoreError

_IDLE_SECONDS, _FAILED_SECONDS = 0.5, 10.0
_BATCH = 5
_PATIENCE_SECONDS = 3.0


def view_until_signal(site: Site, viewing: str, on_ready: Callable[[str], None], run: str | None = None) -> None:
    """It receives and relays nothing. `viewing` names the files that the store was filled from, if it is temporary.

    The page opens on `run`.
    """
    app, desk = guarded_app(site), Desk(site.projects, site.settings, viewing)
    add_web(app, site, desk)

    def read_run() -> None:
        if run:
            desk.answer(Question(PREPARE, {"run": run}, site.projects.location.project, site.keys.is_open))

    with _checking(site, read_run, quiet=0 if viewing else site.settings.monitor.quiet_seconds):
        serve_until_signal(app, site, on_ready)


@contextmanager
def _checking(site: Site, first: Callable[[], None], quiet: float) -> Iterator[None]:
    """With the readers' own store, since one that is read-only is a copy, which takes the results.

    What the user waits for is done `first`: beside the checks, it would get half of the interpreter's time.
    """
    store, stopping = site.projects.reader(site.projects.location.project), threading.Event()

    def check() -> None:
        first()
        pause = 0.0
        while not stopping.wait(pause):
            try:
                pause = 0.0 if check_due(store, site.settings, limit=_BATCH, quiet=quiet) else _IDLE_SECONDS
            except StoreError as error:
                pause = _FAILED_SECONDS
                if not stopping.is_set():
                    site.notices.add(f"the list cannot show new findings, though each run's own view does: {error}")

    thread = threading.Thread(target=check, name="unsilent-checker", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_PATIENCE_SECONDS)
