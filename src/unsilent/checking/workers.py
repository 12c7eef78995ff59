"""Many inputs, checked on all cores. Only the command line uses this: a library must not start processes.

The standard pools fail every waiting job when one process dies, so these workers are looked after here.
"""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from msgspec import Struct

from unsilent.model import UnreadableInput
from unsilent.report import InputProblem, Report
from unsilent.store import StoreError
from unsilent.text.tokens import TokenizerUnavailable

Work = Callable[[Report], None]
"""Adds one input's runs to a report. It can be pickled."""

_BYTES_PER_WORKER = 4 << 20
"""Starting a worker costs about as much as checking half of this."""
_MAX_WORKERS = 60  # Windows cannot wait for more


class Job(Struct, frozen=True):
    source: str
    size: int
    """Roughly, in bytes."""
    load: Callable[[], Work]
    """Called in this process, which alone has standard input, the shell's pipes and the store."""
    from_disk: Work | None = None
    """The same work with nothing loaded, for a process of this machine."""


class Done(Struct, frozen=True):
    report: Report
    crash: str = ""
    """A traceback."""
    refusal: str = ""
    """Why no input can be checked as configured."""


def workers_for(jobs: Sequence[Job]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, sum(job.size for job in jobs) // _BYTES_PER_WORKER)


def results(jobs: Sequence[Job], workers: int, cluster: str | None = None) -> Generator[tuple[int, Done], None, None]:
    """Each job's position and result, as it ends. Closing the iterator ends the workers."""
    if cluster:
        yield from _in_cluster(jobs, cluster)
        return
    workers = min(workers, len(jobs), _MAX_WORKERS)
    if workers > 1:
        yield from _in_workers(jobs, workers)
        return
    for position, job in enumerate(jobs):
        yield position, _done(job.source, job.from_disk or _loaded(job))


def _in_cluster(jobs: Sequence[Job], address: str) -> Iterator[tuple[int, Done]]:
    from unsilent.checking.cluster import ClusterError, Killed, on_cluster

    order = _largest_first(jobs)
    calls = (partial(_done, jobs[position].source, _loaded(jobs[position])) for position in order)
    try:
        for nth, done in on_cluster(address, calls):
            if isinstance(done, Killed):
                reason = "each worker that checked it died; they may need more memory"
                done = Done(Report(unreadable=[InputProblem(jobs[order[nth]].source, reason)]))
            yield order[nth], done
    except ClusterError as error:
        yield 0, Done(Report(), refusal=str(error))


def _largest_first(jobs: Sequence[Job]) -> list[int]:
    """So that none is left to run alone at the end."""
    return sorted(range(len(jobs)), key=lambda position: -jobs[position].size)


def _loaded(job: Job) -> Work | Done:
    try:
        return job.load()
    except Exception as error:
        return _failed(job.source, error)


def _done(source: str, work: Work | Done) -> Done:
    if isinstance(work, Done):
        return work
    report = Report()
    try:
        work(report)
    except Exception as error:  # one input's crash must not cost the others their report
        return _failed(source, error)
    gc.collect(0)  # its ledgers have cycles, and are quickest to free while the processor still has them cached
    return Done(report)


def _failed(source: str, error: Exception) -> Done:
    if isinstance(error, TokenizerUnavailable):
        return Done(Report(), refusal=str(error))
    if isinstance(error, UnreadableInput | StoreError):
        return Done(Report(unreadable=[InputProblem(source, str(error))]))
    if isinstance(error, MemoryError):
        return Done(Report(unreadable=[InputProblem(source, "there is not enough memory to check it; split it")]))
    import traceback  # slow to import

    problem = InputProblem(source, f"unsilent crashed on it: {error!r}")
    return Done(Report(unreadable=[problem]), crash="".join(traceback.format_exception(error)))


class _Worker:
    def __init__(self) -> None:
        import multiprocessing  # slow to import, and one small input has no need of it

        # Spawned everywhere: a fork would inherit the store's connection, and macOS and Windows spawn anyway.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs.recv, theirs.send, gc.get_threshold()), daemon=True)
        with _deaf_to_interrupts():
            self._process.start()
        theirs.close()

    def give(self, source: str, work: Work) -> None:
        self._source = source
        with suppress(OSError):  # it has died, which `take` will find
            self.pipe.send((source, work))

    def take(self) -> Done:
        try:
            done: Done = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            code = self._process.exitcode or 0
            ending = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
            hint = "; if memory ran out, try --jobs 1" * (code == -9)
            done = Done(Report(unreadable=[InputProblem(self._source, f"the process that checked it {ending}{hint}")]))
            self.stop()
        return done

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _in_workers(jobs: Sequence[Job], count: int) -> Iterator[tuple[int, Done]]:
    from multiprocessing.connection import wait

    waiting = deque(_largest_first(jobs))
    workers: list[_Worker] = []
    busy: dict[_Worker, int] = {}
    try:
        while waiting or busy:
            workers = [worker for worker in workers if not worker.pipe.closed]
            while waiting and len(workers) < count:
                workers.append(_Worker())
            while waiting and (idle := next((worker for worker in workers if worker not in busy), None)):
                position = waiting.popleft()
                if isinstance(work := jobs[position].from_disk or _loaded(jobs[position]), Done):
                    yield position, work
                else:
                    busy[idle] = position
                    idle.give(jobs[position].source, work)
            ready = wait([worker.pipe for worker in busy]) if busy else []
            for worker in [worker for worker in busy if worker.pipe in ready]:
                yield busy.pop(worker), worker.take()
    finally:
        for worker in workers:
            worker.stop()


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A child inherits this, so that Ctrl-C cannot give it a traceback while it is still importing."""
    try:
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    except ValueError:  # not the main thread
        yield
        return
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _serve(
    receive: Callable[[], tuple[str, Work]], send: Callable[[Done], None], gc_threshold: tuple[int, int, int]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*gc_threshold)
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            send(_done(*receive()))
