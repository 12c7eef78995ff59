"""The collector's other half: it stores events, and answers questions about them."""

import json
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from unsilent.checking import add_recording
from unsilent.checking.concluding import conclude
from unsilent.config import ConfigError, load_settings
from unsilent.model import Event, Settings
from unsilent.recorder.news import QUIET_SECONDS, News
from unsilent.recorder.scratch import Trimmer
from unsilent.recorder.sending import Sender
from unsilent.remote import Server
from unsilent.report import Report
from unsilent.store import Store, StoreError, Writer, open_store
from unsilent.store.windows import with_measured_windows
from unsilent.text.terminal import printable

SEND_SECONDS = 3.0
"""How long the end of a program waits for a server."""
_LAST_SEND_SECONDS = 20.0
_LINGER_SECONDS = 0.25
"""This process outlives the program, so nothing is lost by waiting."""


class Keeper:
    def __init__(self, plan: Mapping[str, Any], tell: Callable[[str], None]) -> None:
        """`probe/launch.py` makes the plan. `tell` gets what the user should hear before the program ends."""
        folder, config, origin = plan["store"], plan["config"], plan["origin"]
        self._cleanup = ExitStack()
        self._lock = threading.Lock()
        self._problems: list[str] = []
        self._unstored: Counter[str] = Counter()
        self._settings = Settings()
        self._runs_ended = 0
        self._last_news = (0, 0.0)
        self._open: tuple[Store, Writer, News] | None = None
        self._sender: Sender | None = None
        self._trimmer: Trimmer | None = None
        try:
            self._settings = load_settings(Path(config) if config else None)
        except ConfigError as error:  # it may say what to mask, so nothing can be stored without it
            self._problems.append(str(error))
            return
        if plan["remote"]:
            self._send_to(plan["remote"], plan["remote_token"], origin, tell)
        is_scratch = self._sender is not None and not folder
        if store := self._spare_store() if is_scratch else self._store(folder):
            writer = Writer(self._cleanup.enter_context(store), origin, linger=_LINGER_SECONDS)
            self._cleanup.callback(writer.close)
            if is_scratch:
                self._settings = with_measured_windows(self._settings, None)
                self._trimmer = Trimmer(store, origin)
                self._cleanup.callback(self._trimmer.close)
            self._open = store, writer, News(store, self._settings, origin)

    def _send_to(self, url: str, token: str, origin: str, tell: Callable[[str], None]) -> None:
        try:
            self._sender = Sender(Server.to_write(url, token), self._settings, origin, lambda t: tell(printable(t)))
        except (StoreError, OSError) as error:
            tell(printable(f"nothing is sent to a server, and the recording stays on this machine: {error}"))
        else:
            self._cleanup.callback(self._sender.close, _LAST_SEND_SECONDS)

    def _store(self, folder: str) -> Store | None:
        """A diagnosis is still worth having where nothing can be kept."""
        try:
            return open_store(folder, self._settings)
        except StoreError as error:
            self._problems.append(f"{error}; this recording is not kept{' there' * bool(self._sender)}")
        return self._spare_store()

    def _spare_store(self) -> Store | None:
        with suppress(StoreError, OSError):
            spare = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="unsilent-"))
            return open_store(Path(spare), self._settings)
        return None

    def submit(self, events: list[Event]) -> None:
        if self._sender:
            self._sender.submit(events)
        if self._open:
            self._open[1].submit(events)
            self._runs_ended += sum(event.head.get("kind") == "run" and "ended" in event.head for event in events)
        elif events and not self._sender:
            self._unstored["there is no store"] += len(events)

    def answer(self, question: dict[str, object]) -> bytes:
        if question["ask"] == "ended":  # asked twice a second, so it must cost nothing
            return b'{"ended": %d}' % self._runs_ended
        report, problems = Report(), list(self._problems)
        unsent = self._sender.flush(SEND_SECONDS) if self._sender and question.get("send") else []
        answer: dict[str, Any] = {"lost": self._unstored}
        if self._open:
            store, writer, news = self._open
            ended = self._runs_ended
            writer.submit([]).exception()
            answer = {"lost": dict(writer.lost), "store": store.location.address, "project": store.location.project}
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
        answer["trimmed"] = self._trimmer.conversations if self._trimmer else 0
        written = json.loads(report.render("json"))
        return json.dumps({**written, **answer, "problems": problems, "unsent": unsent}).encode()

    def _is_news_due(self, ended: int) -> bool:
        """Sorting a conversation reads it again, which is too much work for every poll."""
        is_due = ended != self._last_news[0] or time.monotonic() - self._last_news[1] >= QUIET_SECONDS / 2
        if is_due:
            self._last_news = ended, time.monotonic()
        return is_due

    def close(self) -> None:
        self._cleanup.close()
