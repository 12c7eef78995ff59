"""How much watching for a tool slows the program's own code, as ratios of CPU time within one process.

python benchmarks/watch.py [PYTHON]...
"""

import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from probing import probed  # noqa: E402

PROGRAM = """
import sys, time
from hand_loop import answer, ask

def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

def fail():
    raise ValueError

def exceptions():
    for _ in range(20_000):
        try:
            fail()
        except ValueError:
            pass

WORK = {"calls": lambda: fib(22), "exceptions": exceptions}

def measure(_=None):
    def once(work):
        start = time.thread_time()
        work()
        return time.thread_time() - start
    return {name: min(once(work) for _ in range(7)) for name, work in WORK.items()}

def tool(name):
    return measure()

before = measure()
ids = ask(("tool", {"name": "x"}))
phases = {"while a tool is awaited": measure(), "inside the tool": tool("x")}
answer(ids)
phases["afterwards"] = measure()
for phase, times in phases.items():
    ratios = "  ".join(f"{name} {times[name] / before[name]:5.2f}x" for name in WORK)
    print(f"{sys.version_info[0]}.{sys.version_info[1]}  {phase:24} {ratios}")
"""

if __name__ == "__main__":
    for python in sys.argv[1:] or [sys.executable]:
        with tempfile.TemporaryDirectory() as folder:
            result = probed(folder, PROGRAM, python=python, env={"PYTHONPATH": str(TESTS / "programs")})
        assert len(result.steps("tool")) == 1, result.stderr
        print(result.stdout, end="")
