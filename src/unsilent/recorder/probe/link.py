"""The socket to the collector. An event is out of this process when `send` returns, so `kill -9` cannot lose it."""

from __future__ import annotations

# The bare modules, because gevent and test tools replace what `socket` and `threading` hold.
import _socket
import atexit
import json
import os
from _thread import RLock, allocate_lock
from time import monotonic, time

from . import frames, options
from .interruptions import is_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

MAX_WAIT = 1.0
"""Seconds that one event may hold the program up."""
PATIENCE_RETURNS = 30.0
"""After one such wait, events that cannot leave at once are dropped for this many seconds."""
LOADED_MARK = "loaded"
_SEND_BUFFER = 8 << 20
_MAX_LOSS_KINDS = 1000
_NO_SIGNAL = getattr(_socket, "MSG_NOSIGNAL", 0)
_Socket = _socket.socket

starter: Callable[[], None] | None = None
"""Starts a collector and sets its address. It is called once, for the first event."""
restarter: Callable[[], None] | None = None
"""Does the same when the collector has gone."""


class standard_numbers_held:
    """With a standard stream closed, our next socket would get its number, and what is meant for that stream."""

    def __enter__(self) -> None:
        self._held: list[int] = []
        for number in range(3):
            try:
                os.fstat(number)
            except OSError:
                self._held.append(os.open(os.devnull, os.O_RDWR))

    def __exit__(self, *_: object) -> None:
        for number in self._held:
            os.close(number)


def connect(timeout: float, address: str = "") -> _socket.socket:
    address = address or options.current.collector
    is_tcp = address.startswith("tcp:")
    with standard_numbers_held():
        connection = _Socket(_socket.AF_INET if is_tcp else _socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(timeout)
        connection.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, _SEND_BUFFER)
        if is_tcp:
            _, port, token = address.split(":")
            connection.connect(("127.0.0.1", int(port)))
            connection.sendall(frames.pack({"token": token}))
        else:
            connection.connect(address)
    except BaseException:
        connection.close()
        raise
    return connection


class _Link:
    def __init__(self) -> None:
        self.lock: Any = RLock()  # it knows its owner
        self.socket: _socket.socket | None = None
        self.identity: tuple[int, int] | None = None
        self.impatient_until = self.next_restart = 0.0
        self.deferred: list[tuple[bytes, str | None]] = []
        self.losses: dict[tuple[str | None, str], int] = {}

    def send(self, frame: bytes, run: str | None) -> None:
        if self.lock._is_owned():  # a signal handler or a finaliser ran in the middle of a send
            self.deferred.append((frame, run))
            return
        try:  # from before the lock is taken, since Ctrl-C may come the moment that it is
            if not self.lock.acquire(True, 2 * MAX_WAIT):
                self.count(run, "the recorder could not keep up")
                return
            self._write_or_count(frame, run)
            while self.deferred:
                self._write_or_count(*self.deferred.pop(0))
        finally:
            try:  # noqa: SIM105 - any call before the release could be interrupted
                self.lock.release()
            except RuntimeError:
                pass

    def count(self, run: str | None, reason: str) -> None:
        key = (run if len(self.losses) < _MAX_LOSS_KINDS else None, reason)
        self.losses[key] = self.losses.get(key, 0) + 1

    def _write_or_count(self, frame: bytes, run: str | None) -> None:
        losses = self.losses.copy()
        try:
            self._write(b"".join(_loss_frame(*key, n) for key, n in losses.items()) + frame if losses else frame)
        except (OSError, ValueError) as error:
            if is_interruption(error):
                self.count(run, "a signal interrupted the recorder")
                raise
            is_slow = isinstance(error, TimeoutError | BlockingIOError)
            if isinstance(error, TimeoutError):
                self.impatient_until = monotonic() + PATIENCE_RETURNS
            if frame:
                self.count(run, "the recorder could not keep up" if is_slow else "the collector could not be reached")
        else:
            for key, count in losses.items():
                if left := self.losses.pop(key, count) - count:
                    self.losses[key] = left

    def _write(self, data: bytes) -> None:
        wait = 0.0 if self.impatient_until and monotonic() < self.impatient_until else MAX_WAIT
        connection = self._connection(wait)
        sent = 0
        try:
            try:
                sent = connection.send(data, _NO_SIGNAL)
                while sent < len(data):
                    sent += connection.send(memoryview(data)[sent:], _NO_SIGNAL)
            except BlockingIOError:
                if not wait:
                    raise
                connection.settimeout(wait)
                connection.sendall(memoryview(data)[sent:], _NO_SIGNAL)
                connection.settimeout(0)
        except BaseException as error:
            if sent or not isinstance(error, BlockingIOError):
                self.close()  # what follows half a frame could not be read
            raise

    def _connection(self, wait: float) -> _socket.socket:
        if self.socket is not None and identity(self.socket) == self.identity:
            return self.socket
        self.close()
        try:
            connection = connect(wait)
        except (ConnectionRefusedError, FileNotFoundError):
            if restarter is None or monotonic() < self.next_restart:
                raise
            self.next_restart = monotonic() + PATIENCE_RETURNS
            restarter()
            connection = connect(wait)
        connection.settimeout(0)
        self.socket, self.identity = connection, identity(connection)
        return connection

    def close(self) -> None:
        connection, self.socket = self.socket, None
        if connection is not None and identity(connection) == self.identity:
            connection.close()
        elif connection is not None:
            connection.detach()


def identity(connection: _socket.socket) -> tuple[int, int] | None:
    """A program that becomes a daemon closes every descriptor, and its next file takes our number."""
    try:
        status = os.fstat(connection.fileno())
    except OSError:  # closed; or Windows, where a socket is no file
        return None
    return status.st_dev, status.st_ino


def _loss_frame(run: str | None, reason: str, count: int) -> bytes:
    head = {"kind": "lost", "id": os.urandom(8).hex(), "started": time(), "name": reason, "count": count}
    return frames.pack({**head, "run": run} if run else head)


_link = _Link()
_starting = allocate_lock()


def prepare() -> None:
    atexit.register(_settle)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_start_afresh)


def leave_a_mark() -> None:
    """If nothing is recorded, `unsilent run` can then tell a probe that saw nothing from one that never started."""
    if os.path.isabs(options.current.collector):
        try:  # noqa: SIM105
            os.mkdir(os.path.join(os.path.dirname(options.current.collector), LOADED_MARK))
        except OSError:
            pass


def send(head: Mapping[str, Any], bodies: Mapping[str, bytes] | None = None) -> None:
    if options.current.paused:
        return
    if starter is not None:
        ensure_collector()
    if options.current.collector:
        _link.send(frames.pack(head, bodies), head.get("run"))


def ensure_collector() -> None:
    global starter
    if starter is not None and _starting.acquire(timeout=MAX_WAIT):
        try:
            if starter is not None:
                starter()
        finally:
            starter = None
            _starting.release()


def count_loss(run: str | None, reason: str) -> None:
    """Something was not recorded. The count goes out with the next event."""
    if not options.current.paused:
        _link.count(run, reason)


def ask(question: Mapping[str, Any], timeout: float, address: str = "") -> dict[str, Any]:
    """The collector answers once it has stored all that was sent before. Raises `OSError` if it does not."""
    connection = connect(timeout, address)
    try:
        connection.sendall(frames.pack(question), _NO_SIGNAL)
        data = b"".join(iter(lambda: connection.recv(1 << 20), b""))
    finally:
        connection.close()
    if not data:
        raise ConnectionResetError("the collector gave no answer")
    return dict(json.loads(data))


def _start_afresh() -> None:
    global _link, _starting
    _link.close()
    _link, _starting = _Link(), allocate_lock()


def _settle() -> None:
    if (_link.losses or _link.deferred) and options.current.collector:
        _link.impatient_until = 0.0
        _link.send(b"", None)
    if _link.losses:
        reasons = "; ".join(sorted({reason for _, reason in _link.losses}))
        try:  # noqa: SIM105 - contextlib is slow to import
            os.write(2, f"unsilent: {sum(_link.losses.values()):,} events were not recorded: {reasons}\n".encode())
        except OSError:
            pass
    _link.close()
