"""Keeps the workers' processes running. It imports no rule, so that a server can start it at no cost.

Each process reads its plan from standard input, and ends when that closes: also if this one is killed.
"""

import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from unsilent.monitor.plan import CallForKeeper, Notice, Plan, Role

if TYPE_CHECKING:
    from unsilent.report import Report

    _Message = Notice | CallForKeeper | Report

STOP_SECONDS = 20.0
KEEPER_DELAY = 2.0
_FIRST_PAUSE, _LONGEST_PAUSE, _HEALTHY_SECONDS = 0.2, 10.0, 10.0
# Without the current folder, where a user's `queue.py` or `token.py` would stand in for the standard library's.
_PROGRAM = "import sys; sys.path[:] = filter(None, sys.path); from unsilent.monitor.process import main; main()"


@contextmanager
def crew(
    plan: Plan, checkers: int, notify: Callable[[str], None], tell: "Callable[[Report], None] | None" = None
) -> Iterator[None]:
    """`checkers` processes that check runs, and one that keeps house. Other threads call `notify` and `tell`."""
    stopping, one_at_a_time = threading.Event(), threading.Lock()
    keeper_wanted = threading.Event()
    if plan.keeper == "standing":
        keeper_wanted.set()

    def hear(message: "_Message") -> None:
        with one_at_a_time:
            if isinstance(message, Notice):
                notify(message.text)
            elif isinstance(message, CallForKeeper):
                keeper_wanted.set()
            elif tell:
                tell(message)

    posts = [_Post("checker", plan, hear, stopping) for _ in range(checkers)]
    posts.append(_Post("keeper", plan, hear, stopping, wanted=keeper_wanted))
    try:
        yield
    finally:
        stopping.set()
        keeper_wanted.set()  # its thread then sees that it is too late
        deadline = time.monotonic() + STOP_SECONDS
        for post in posts:
            post.ask_to_stop()
        for post in posts:
            post.end_by(deadline)


class _Post:
    """One process at a time. With `wanted`, the first starts a little after that is set."""

    def __init__(
        self,
        role: Role,
        plan: Plan,
        hear: Callable[["_Message"], None],
        stopping: threading.Event,
        wanted: threading.Event | None = None,
    ) -> None:
        self._role, self._plan, self._hear, self._stopping = role, plan, hear, stopping
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        if not wanted:
            self._start()
        self._thread = threading.Thread(target=self._keep_filled, args=(wanted,), name=f"unsilent-{role}", daemon=True)
        self._thread.start()

    def _start(self) -> None:
        # A group of its own: Ctrl-C goes to the parent, which has things to store before the workers stop.
        command, pipe = [sys.executable, "-c", _PROGRAM, self._role], subprocess.PIPE
        try:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        except OSError as error:
            self._hear(Notice(f"a worker could not be started: {error}"))
            return
        assert self._process.stdin
        with suppress(OSError):  # it has died, which `_listen` will find
            self._process.stdin.write(pickle.dumps(self._plan))
            self._process.stdin.flush()

    def _keep_filled(self, wanted: threading.Event | None) -> None:
        pause = KEEPER_DELAY if wanted and wanted.wait() else 0.0
        while True:
            began = time.monotonic()
            if self._process:
                self._listen(self._process)
            pause = _FIRST_PAUSE if time.monotonic() - began > _HEALTHY_SECONDS else pause or _FIRST_PAUSE
            self._stopping.wait(pause)
            with self._lock:
                if self._stopping.is_set():
                    return
                self._start()
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        with process.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._hear(pickle.load(process.stdout))
        with self._lock, suppress(OSError):
            process.stdin.close()
        status, self._process = process.wait(), None
        if not self._stopping.is_set():
            ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            self._hear(Notice(f"a worker {ending}, and is started again"))

    def ask_to_stop(self) -> None:
        with self._lock, suppress(OSError, ValueError):
            if (process := self._process) and process.stdin:
                process.stdin.write(b".")
                process.stdin.close()

    def end_by(self, deadline: float) -> None:
        self._thread.join(max(deadline - time.monotonic(), 0))
        if self._thread.is_alive() and (process := self._process):
            process.kill()
            self._hear(Notice("a worker did not stop in time; its runs are checked at the next start"))
            self._thread.join(STOP_SECONDS)
