"""The collector's other half: it stores events, and answers questions about them."""

import json
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from unsilent.checking import add_recording
from unsilent.checking.concluding import conclude
from unsilent.config import ConfigError, load_settings
from unsilent.model import Event, Settings
from unsilent.recorder.news import QUIET_SECONDS, News
from unsilent.report import Report
from unsilent.store import Store, StoreError, Writer, open_store

_LINGER_SECONDS = 0.25
"""This process outlives the program, so nothing is lost by waiting."""


class Keeper:
    def __init__(self, folder: str, config: str, origin: str) -> None:
        self._cleanup = ExitStack()
        self._lock = threading.Lock()
        self._problems: list[str] = []
        self._unstored: Counter[str] = Counter()
        self._settings = Settings()
        self._runs_ended = 0
        self._last_news = (0, 0.0)
        self._open: tuple[Store, Writer, News] | None = None
        try:
            self._settings = load_settings(Path(config) if config else None)
        except ConfigError as error:  # it may say what to mask, so nothing can be stored without it
            self._problems.append(str(error))
            return
        if store := self._store(Path(folder) if folder else None):
            writer = Writer(self._cleanup.enter_context(store), origin, linger=_LINGER_SECONDS)
            self._cleanup.callback(writer.close)
            self._open = store, writer, News(store, self._settings, origin)

    def _store(self, folder: Path | None) -> Store | None:
        """A diagnosis is still worth having where nothing can be kept."""
        try:
            return open_store(folder, self._settings)
        except StoreError as error:
            self._problems.append(f"{error}; this recording is not kept")
        with suppress(StoreError, OSError):
            spare = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="unsilent-"))
            return open_store(Path(spare), self._settings)
        return None

    def submit(self, events: list[Event]) -> None:
        if self._open:
            self._open[1].submit(events)
            self._runs_ended += sum(event.head.get("kind") == "run" and "ended" in event.head for event in events)
        elif events:
            self._unstored["there is no store"] += len(events)

    def answer(self, question: dict[str, object]) -> bytes:
        if question["ask"] == "ended":  # asked twice a second, so it must cost nothing
            return b'{"ended": %d}' % self._runs_ended
        report, problems = Report(), list(self._problems)
        answer: dict[str, Any] = {"lost": self._unstored}
        if self._open:
            store, writer, news = self._open
            ended = self._runs_ended
            writer.submit([]).exception()
            answer = {"lost": dict(writer.lost), "store": str(store.folder)}
            try:
                with self._lock:
                    if question["ask"] == "news" and (question.get("final") or self._is_news_due(ended)):
                        report = news.take(final=bool(question.get("final")))
                    elif question["ask"] == "check":
                        for entry in store.find(str(question.get("run"))):
                            add_recording(report, store.recording(entry.id), self._settings)
                        conclude(report)
            except Exception as error:  # the program that asks must get an answer
                problems.append(str(error) if isinstance(error, StoreError) else f"the check crashed: {error!r}")
        written = json.loads(report.render("json"))
        return json.dumps({**written, **answer, "text": str(report), "problems": problems}).encode()

    def _is_news_due(self, ended: int) -> bool:
        """Sorting a conversation reads it again, which is too much work for every poll."""
        is_due = ended != self._last_news[0] or time.monotonic() - self._last_news[1] >= QUIET_SECONDS / 2
        if is_due:
            self._last_news = ended, time.monotonic()
        return is_due

    def close(self) -> None:
        self._cleanup.close()
