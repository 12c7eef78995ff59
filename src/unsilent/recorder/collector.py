"""Receives what probes send. It reads from the first moment, so that no program waits for the store to open."""

import hmac
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from unsilent.model import Event
from unsilent.recorder.unpacking import Unpacker

_READ_BYTES = 1 << 20
_ANSWER_SECONDS = 30.0
_DRAIN_ROUNDS = 256
_MAX_OPEN = 10_000
_TRICKLE_BYTES, _NAP_SECONDS, _ALERT_SECONDS = 160 << 10, 0.02, 10.0
"""Waking us costs the program more than sending does. While little arrives, the socket's buffer can hold it."""

Submit = Callable[[list[Event]], object]
Answer = Callable[[dict[str, object]], bytes]


class _Connection(Unpacker):
    is_trusted = False

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[str, dict[str, object]] = {}

    def follow(self, head: dict[str, object]) -> None:
        if not isinstance(step := head.get("id"), str):
            return
        if "ended" in head:
            self._open.pop(step, None)
        elif "lane" in head and len(self._open) < _MAX_OPEN:
            self._open[step] = {field: head[field] for field in ("kind", "id", "run") if field in head}

    def left_open(self) -> list[Event]:
        """Without these, a call that will never return looks like one that has not yet."""
        return [Event({**head, "left": time.time()}) for head in self._open.values()]


class Collector:
    def __init__(self, server: socket.socket, lifeline: socket.socket, token: str = "") -> None:
        """It ends when `lifeline` is closed at the other end and no probe is connected any more."""
        self._server, self._lifeline, self._token = server, lifeline, token
        self._selector = selectors.DefaultSelector()
        self._buffer, self._bytes_read = memoryview(bytearray(_READ_BYTES)), 0
        self._lock = threading.Lock()
        self._early: list[Event] = []
        self._submit: Submit = self._early.extend
        self._answer: Answer = lambda question: b""
        self._ready = threading.Event()
        self._questions: list[tuple[socket.socket, dict[str, object]]] = []

    def deliver_to(self, submit: Submit, answer: Answer) -> None:
        with self._lock:
            submit(self._early)
            self._early, self._submit, self._answer = [], submit, answer
        self._ready.set()

    def run(self) -> None:
        self._server.setblocking(False)
        alert_until = 0.0
        with self._selector, self._server, self._lifeline:
            self._selector.register(self._server, selectors.EVENT_READ)
            self._selector.register(self._lifeline, selectors.EVENT_READ)
            while len(self._selector.get_map()) > 1 or self._turn(0):
                self._bytes_read = 0
                self._turn(None if len(self._selector.get_map()) > 1 else 0)
                if self._questions:
                    self._answer_questions()
                elif self._bytes_read >= _TRICKLE_BYTES:
                    alert_until = time.monotonic() + _ALERT_SECONDS
                elif self._bytes_read and time.monotonic() > alert_until:
                    time.sleep(_NAP_SECONDS)

    def _turn(self, timeout: float | None) -> bool:
        ready = self._selector.select(timeout)
        events: list[Event] = []
        for key, _ in ready:
            if key.fileobj is self._server:
                self._accept()
            elif key.fileobj is self._lifeline:
                self._selector.unregister(self._lifeline)
            elif isinstance(key.fileobj, socket.socket):
                self._read(key.fileobj, key.data, events)
        if events:
            with self._lock:
                self._submit(events)
        return bool(ready)

    def _accept(self) -> None:
        with suppress(OSError):
            connection = self._server.accept()[0]
            connection.setblocking(False)
            self._selector.register(connection, selectors.EVENT_READ, _Connection())

    def _read(self, connection: socket.socket, state: _Connection, events: list[Event]) -> None:
        try:
            data = self._buffer[: connection.recv_into(self._buffer)]
            self._bytes_read += len(data)
            for event in state.feed(data):
                if self._token and not state.is_trusted:
                    state.is_trusted = hmac.compare_digest(str(event.head.get("token")).encode(), self._token.encode())
                    if not state.is_trusted:
                        raise ConnectionRefusedError
                elif "ask" in event.head:
                    self._selector.unregister(connection)
                    self._questions.append((connection, event.head))
                    return
                else:
                    state.follow(event.head)
                    events.append(event)
            if data:
                return
        except BlockingIOError:
            return
        except OSError:
            pass
        except ValueError as error:
            if state.is_trusted or not self._token:
                events.append(Event({"kind": "lost", "id": f"unreadable-{id(state):x}", "name": str(error)}))
        events += state.left_open()
        # Half a frame needs no count: its sender has counted it, or died before the step was over.
        self._selector.unregister(connection)
        connection.close()

    def _answer_questions(self) -> None:
        """What was sent before a question is in some socket's buffer by now."""
        for _ in range(_DRAIN_ROUNDS):
            if not self._turn(0):
                break
        questions, self._questions = self._questions, []
        for connection, question in questions:
            threading.Thread(target=self._reply, args=(connection, question), daemon=True).start()

    def _reply(self, connection: socket.socket, question: dict[str, object]) -> None:
        with connection, suppress(OSError):
            self._ready.wait()
            answer = self._answer(question)
            connection.settimeout(_ANSWER_SECONDS)
            connection.sendall(answer)
