"""One event loop in the background, so that an experiment blocks alike in a script and inside a running loop."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache, partial
from typing import Any, TypeVar

_NAME = "unsilent-experiments"
_POLL_SECONDS = 0.2
"""On Windows, Ctrl-C does not end a wait."""
_Result = TypeVar("_Result")


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """It is kept, because a user's async client is bound to the loop that it first ran in."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_NAME, daemon=True).start()
    return loop


class Bridge:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def wait_for(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        """On Ctrl-C the work is cancelled, and has ended before the interruption is passed on."""
        if threading.current_thread().name == _NAME:
            work.close()
            raise RuntimeError("an async target cannot run an experiment of its own")
        loop, ended, tasks = _loop(os.getpid()), threading.Event(), list[asyncio.Task[_Result]]()

        def end(_: object) -> None:
            ended.set()
            self._jobs.put(lambda: None)

        def start() -> None:
            tasks.append(loop.create_task(work))
            tasks[0].add_done_callback(end)

        loop.call_soon_threadsafe(start)
        try:
            while not ended.is_set():
                try:
                    job = self._jobs.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                job()
        except BaseException:
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            ended.wait()
            raise
        return tasks[0].result()

    async def call(self, function: Callable[[], _Result], *, in_own_thread: bool) -> _Result:
        """Else in the thread that waits, where the user's connections and thread-local values are."""
        result: Future[_Result] = Future()

        def job() -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(function())
                except (SystemExit, StopIteration) as error:  # a loop survives neither
                    result.set_exception(RuntimeError(f"the callable raised {error!r}"))
                except Exception as error:
                    result.set_exception(error)
                except BaseException:
                    if in_own_thread:
                        result.set_exception(RuntimeError("the callable was interrupted"))
                    raise

        if in_own_thread:
            threading.Thread(target=partial(copy_context().run, job), daemon=True).start()
        else:
            self._jobs.put(job)
        return await asyncio.wrap_future(result)
