from probing import probed

PRELUDE = """
from _unsilent_recorder import scope, steps

def run(name):
    return scope.within(scope.Scope(scope.Run(name)))

def mark(name):
    steps.emit("step", name)
"""


def runs_of_marks(result):
    assert (result.status, result.stderr) == (0, "")
    names = {run["id"]: run["name"] for run in result.steps("run")}
    return {step["name"]: names.get(step.get("run")) for step in result.steps("step")}


def test_work_in_other_threads_stays_in_its_run_and_workers_stay_in_none(tmp_path):
    source = """
import asyncio, contextvars, threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

theirs = contextvars.ContextVar("theirs", default="unset")
theirs.set("set")
pool = ThreadPoolExecutor(1, initializer=mark, initargs=["executor's worker"])

async def main():
    await asyncio.get_running_loop().run_in_executor(None, mark, "run_in_executor")

with run("a"):
    thread = threading.Thread(target=lambda: (mark("thread"), print(theirs.get())))
    thread.start(), thread.join()
    pool.submit(mark, "first").result()
    print(pool.submit(theirs.get).result())
    old_pool = ThreadPool(1, mark, ["pool's worker"])
    asyncio.run(main())
with run("b"):
    list(pool.map(mark, ["second"]))
    old_pool.apply(mark, ["apply"]), old_pool.map(mark, ["map"]), list(old_pool.imap(func=mark, iterable=["imap"]))
pool.submit(mark, "outside").result()
old_pool.close(), old_pool.join()
"""
    result = probed(tmp_path, PRELUDE + source)
    assert runs_of_marks(result) == {
        **dict.fromkeys(["thread", "first", "run_in_executor"], "a"),
        **dict.fromkeys(["second", "apply", "map", "imap"], "b"),
        **dict.fromkeys(["executor's worker", "pool's worker", "outside"]),
    }
    assert result.stdout == "unset\nunset\n"


def test_a_forked_child_stays_in_its_run_but_a_forked_worker_does_not(tmp_path):
    source = """
import multiprocessing, threading
from concurrent.futures import ProcessPoolExecutor

def child():
    thread = threading.Thread(target=mark, args=["child's thread"])
    thread.start(), thread.join()

fork = multiprocessing.get_context("fork")
with run("a"):
    process = fork.Process(target=child)
    process.start(), process.join()
    with fork.Pool(1) as pool:
        pool.apply(mark, ["pool"])
    with ProcessPoolExecutor(1, fork) as executor:
        executor.submit(mark, "executor").result()
"""
    result = probed(tmp_path, PRELUDE + source, env={"PYTHONWARNINGS": "ignore::DeprecationWarning"})
    assert runs_of_marks(result) == {"child's thread": "a", "pool": None, "executor": None}


def test_a_failed_future_keeps_its_traceback_and_is_freed_at_once(tmp_path):
    source = """
import gc, traceback, weakref
from concurrent.futures import ThreadPoolExecutor

gc.disable()
with ThreadPoolExecutor(1) as pool:
    future = pool.submit(lambda: 1 / 0)
print([frame.name for frame in traceback.extract_tb(future.exception().__traceback__)])
future = weakref.ref(future)
print(future())
"""
    assert probed(tmp_path, source).stdout == "['run', '<lambda>']\nNone\n"


def test_a_dropped_coroutine_leaves_the_run_alone_in_which_it_is_collected(tmp_path):
    source = """
import contextvars, gc, types

async def dropped():
    with scope.within(scope.Scope(scope.Run("dropped"))):
        await types.coroutine(lambda: (yield))()

contextvars.Context().run((coroutine := dropped()).send, None)
with run("bystander"):
    del coroutine
    gc.collect()
    mark("after")
"""
    assert runs_of_marks(probed(tmp_path, PRELUDE + source)) == {"after": "bystander"}
