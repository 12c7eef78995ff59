"""Findings while the server runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unsilent.model import Settings
from unsilent.recorder.news import News
from unsilent.report import Report
from unsilent.server.notices import Notices
from unsilent.store import Selection, Store

POLL_SECONDS = 2.0


@contextmanager
def watching(
    store: Store, settings: Settings, origin: str, notices: Notices, tell: Callable[[Report], None]
) -> Iterator[None]:
    """`store` must not be the writer's, which would have to wait while runs are sorted."""
    earlier = store.runs(Selection(origin=origin, inactive_too=True))
    news = News(store, settings, origin, after=max((entry.last_seq for entry in earlier), default=0))
    over = threading.Event()

    def watch() -> None:
        is_last = False
        while not is_last:
            is_last = over.wait(POLL_SECONDS)
            try:
                report = news.take(final=is_last)
                report.runs = [run for run in report.runs if any(found.severity != "note" for found in run.findings)]
                if report.runs or report.damaged:
                    tell(report)
            except Exception as error:  # recording goes on
                notices.add(f"runs could not be checked: {error}")

    thread = threading.Thread(target=watch, name="unsilent-findings", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
