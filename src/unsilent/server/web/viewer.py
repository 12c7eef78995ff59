"""A process that reads whole runs for a server that relays: in a thread, that would slow every relayed call.

Questions go to its standard input and answers come back, in any order. It ends when that input closes.
"""

import asyncio
import gc
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from unsilent.model import Settings
from unsilent.server.projects import Projects
from unsilent.server.web.questions import LANES, SLOW_THREADS, Answer, Desk, Question, Refusal
from unsilent.store import Location

# Without the current folder, where a user's `queue.py` or `token.py` would stand in for the standard library's.
_PROGRAM = f"import sys; sys.path[:] = filter(None, sys.path); from {__name__} import main; main()"
_LENGTH_BYTES = 8
_ENDED = "the process that reads runs for the page ended, perhaps for lack of memory"


class Viewer:
    """The server's end. The process starts when it is first needed, and again if it has died."""

    def __init__(self, location: Location, settings: Settings) -> None:
        self._setting = location, settings, gc.get_threshold()
        self._process: asyncio.subprocess.Process | None = None
        self._listening: asyncio.Task[None] | None = None
        self._waiting: dict[int, asyncio.Future[Answer | Refusal]] = {}
        self._numbers, self._starting = count(), asyncio.Lock()
        # Further questions wait on this side, where one that its client gives up is dropped.
        self._threads = {lane: asyncio.Semaphore(SLOW_THREADS) for lane in LANES}

    async def started(self) -> asyncio.subprocess.Process:
        """Raises `OSError`."""
        async with self._starting:
            if not self._process:
                pipe = asyncio.subprocess.PIPE
                # A group of its own, so that Ctrl-C goes only to the server.
                self._process = process = await asyncio.create_subprocess_exec(
                    sys.executable, "-c", _PROGRAM, stdin=pipe, stdout=pipe, start_new_session=True
                )
                _send(process, self._setting)
                self._listening = asyncio.create_task(self._listen(process))
            return self._process

    async def answer(self, question: Question) -> Answer | Refusal:
        threads = self._threads[question.route.is_early]
        await threads.acquire()
        try:
            process = await self.started()
        except BaseException as error:
            threads.release()
            if not isinstance(error, OSError):
                raise
            reason = f"the process that reads runs for the page could not be started: {error}"
            return Refusal("crashed", reason, reason)
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._waiting[number].add_done_callback(lambda _: threads.release())
        _send(process, (number, question))
        return await asyncio.shield(self._waiting[number])

    async def close(self) -> None:
        if self._process and self._listening:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._listening

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        with suppress(asyncio.IncompleteReadError):
            while True:
                length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES), "big")
                number, answer = pickle.loads(await process.stdout.readexactly(length))
                self._waiting.pop(number).set_result(answer)
        self._process = None
        while self._waiting:
            self._waiting.popitem()[1].set_result(Refusal("crashed", f"{_ENDED}; try again", _ENDED))
        process.stdin.close()
        await process.wait()


def _send(process: asyncio.subprocess.Process, message: object) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(message))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager signals all, and the server has a grace period
    with suppress(OSError):  # when memory runs out, Linux is to kill this process and not the gateway
        Path("/proc/self/oom_score_adj").write_text("800")
    answers, one_at_a_time = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # a plugin may print

    def received() -> Any:
        try:
            return pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)  # an orderly exit would wait for the run that is being read

    def answer(number: int, question: Question) -> None:
        data = pickle.dumps((number, desk.answer(question)))
        with one_at_a_time:
            answers.write(len(data).to_bytes(_LENGTH_BYTES, "big") + data)
            answers.flush()

    location, settings, gc_threshold = received()
    gc.set_threshold(*gc_threshold)
    desk, threads = Desk(Projects(location, settings), settings), ThreadPoolExecutor(SLOW_THREADS * len(LANES))
    while True:
        threads.submit(answer, *received())
