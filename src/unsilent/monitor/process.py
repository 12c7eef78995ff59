"""Inside a worker's process: its line to the parent."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from unsilent.monitor.plan import Notice, Plan

_ORPHAN_SECONDS = 2.0


class Parent:
    def __init__(self) -> None:
        self._sending, self._lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
        os.dup2(2, 1)  # a plugin may print
        self.plan: Plan = pickle.load(sys.stdin.buffer)
        self.stopping = threading.Event()
        self.is_waiting = False
        """It asked for the stop, and is there to hear the last findings."""
        threading.Thread(target=self._watch, daemon=True).start()

    def send(self, message: object) -> None:
        with self._lock, suppress(OSError):
            self._sending.write(pickle.dumps(message))
            self._sending.flush()

    def notify(self, text: str) -> None:
        self.send(Notice(text))

    def _watch(self) -> None:
        self.is_waiting = bool(sys.stdin.buffer.read())
        self.stopping.set()
        if not self.is_waiting:
            time.sleep(_ORPHAN_SECONDS)  # enough to hand back its runs
            os._exit(1)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # a service manager signals them all, and the parent sets the order
        signal.signal(number, signal.SIG_IGN)
    with suppress(OSError):  # when memory runs out, Linux is to kill this process and not the gateway
        Path("/proc/self/oom_score_adj").write_text("800")
    gc.set_threshold(20_000)  # reading a run makes many objects, and next to no garbage
    try:
        parent = Parent()
    except EOFError:
        return
    if sys.argv[1] == "keeper":
        from unsilent.monitor.keeper import keep_house

        keep_house(parent)
    else:
        from unsilent.monitor.worker import Worker

        Worker(parent).run()
    sys.stdout.flush()
    os._exit(0)  # an orderly exit would wait for the thread that reads standard input
