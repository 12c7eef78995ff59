"""How long the page takes to draw a 2,000-step run, and the list over 100,000 runs, beside small ones.

Usage: page.py [--runs N] [--steps N] [--rounds N] [--keep FOLDER]. It needs Chromium: see scripts/chromium_service.py.
A time runs from the change of address to the first frame with the view in it, on a server that has just started and
holds no run in memory. Small and large take turns, and each figure is the median of the rounds.
"""

import argparse
import json
import runpy
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

from figures import Figure, judged
from msgspec.structs import replace

from unsilent.model import Event, Settings
from unsilent.monitor.checking import check_events
from unsilent.store import open_store

SERVICE = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "chromium_service.py"))
TARGET = 3
FEW_RUNS, FEW_STEPS = 100, 20
ORDERS = json.dumps([{"id": f"ORD-{n}", "customer": f"customer {n * 37}", "total": n * 13.5} for n in range(1, 51)])
FINISHED = ".timeline:has(.step-row):not(:has(.under-way))"
# What is timed: its name, its address, what shows that it is drawn, and whether the target applies.
# With no address, the clock of the view before runs on.
VIEWS = [
    ("the list", "runs", ".runs tbody tr:nth-child(50)", True),
    ("the list, filtered", "runs?severity=error", ".runs tbody tr:nth-child(10)", True),
    ("a run's diagnosis", "runs/agent", ".flow .callout", True),
    ("its timeline", "runs/agent/timeline", ".step-row", True),
    ("the step of its problem, at once", "runs/agent/steps/{last}", ".message", True),
    ("any other step, at once", "runs/agent/steps/3?show=all", ".message", True),
    ("that step, with the rows beside it", None, FINISHED, False),
    ("its next step", "runs/agent/steps/15?show=all", ".message", False),
    ("the causes", "causes", ".causes tbody tr", False),
    ("the trends", "trends", ".column", False),
]
# Each of these needs a server of its own, which has not read the run.
LATE = [("a step near the end, at once", "runs/agent/steps/{late}?show=all", ".message", True)]
UNCHECKED = [
    ("an unchecked run's heading", "runs/agent", ".run-head", False),
    ("an unchecked run's diagnosis", None, ".flow .callout", True),
]
DRAW = """async ([address, drawn]) => {
  const until = async (holds) => { while (!holds()) await new Promise((done) => setTimeout(done, 1)); };
  if (address) {
    location.hash = "#/nowhere";
    await until(() => document.querySelector("main .empty"));
    window.started = performance.now();
    location.hash = `#/${address}`;
  }
  await until(() => document.querySelector(drawn) || performance.now() - started > 300_000);
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return document.querySelector(drawn) && performance.now() - started;
}"""


def agent(run, steps, at, *, is_lossy=True, user="user"):
    """Tool calls and model calls by turns, each request with all of the history. The last result may be cut."""
    yield Event({"kind": "run", "id": run, "run": run, "started": at, "tags": {"user": user}})
    history, calls = [{"role": "user", "content": f"Summarise all the orders of {run}."}], (steps - 1) // 2
    for turn in range(calls + 1):
        function = {"name": "look_up", "arguments": json.dumps({"parcel": turn})}
        call = {"role": "assistant", "tool_calls": [{"id": f"call_{run}_{turn}", "function": function}]}
        reply = call if turn < calls else {"role": "assistant", "content": "Here is the summary."}
        bodies = {"request": {"model": "scripted", "messages": history}, "response": {"choices": [{"message": reply}]}}
        head = {"id": f"{run}-{turn}", "run": run, "started": at + turn / 100, "ended": at + (turn + 0.5) / 100}
        where = {"kind": "http", "url": "http://model.test/v1/chat/completions", "status": 200}
        yield Event(head | where, {name: json.dumps(body).encode() for name, body in bodies.items()})
        if turn < calls:
            result = ORDERS if turn == calls - 1 else f"parcel {turn} is in depot {turn * 7}"
            head |= {"kind": "tool", "id": f"{run}-t{turn}", "name": "look_up", "started": head["ended"]}
            yield Event(head, {"input": function["arguments"].encode(), "output": result.encode()})
            sent = result[:1000] if is_lossy else result
            history += [call, {"role": "tool", "tool_call_id": f"call_{run}_{turn}", "content": sent}]
    yield Event({"kind": "run", "id": run, "run": run, "ended": at + (calls + 1) / 100})


def fill(folder, runs, steps):
    """One run of `steps`, and one that is whole, are really checked. The others have one step and a copied result."""
    now, settings, results = time.time(), Settings(), {}
    with open_store(folder / ".unsilent", settings) as store:
        store.add([*agent("whole", 3, now - 90, is_lossy=False), *agent("lossy", 3, now - 80)], "benchmark")
        for event in agent("agent", steps + 1, now - 60):
            store.add([event], "benchmark")
        while claims := store.checks.claim(10, quiet=0, lease=3600):
            for claim in claims:
                results[claim.entry.id] = check_events(store.events(claim.entry.id), claim.entry, now, settings).result
                store.checks.save(claim, results[claim.entry.id])
        for done in range(0, runs, 1000):
            numbers = range(done, min(runs, done + 1000))
            store.add([one_step(number, now - 100 - 25 * (runs - number)) for number in numbers], "benchmark")
            store.find("")
            while claims := store.checks.claim(1000, quiet=0, lease=3600):
                for claim in claims:
                    store.checks.save(claim, results["lossy" if claim.entry.id.endswith("0") else "whole"])
            print(f"\rfilling: {done:,} runs", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)


def recheck(folder):
    """What a check keeps for the page holds only for the rules that made it."""
    with open_store(folder / ".unsilent", Settings()) as store:
        [entry] = store.find("agent")
        store.checks.put(entry, check_events(store.events(entry.id), entry, time.time(), Settings()).result)


@contextmanager
def unchecked(folder):
    """As after an upgrade: other rules made its result."""
    with open_store(folder / ".unsilent", Settings()) as store:
        listed = store.listing.one("agent")
        store.checks.put(listed.entry, replace(listed.result, fingerprint="older"))
        try:
            yield
        finally:
            store.checks.put(listed.entry, listed.result)


def one_step(number, at):
    head = {"kind": "tool", "id": f"t{number}", "run": f"run-{number}", "name": "look_up", "started": at, "ended": at}
    return Event(head | {"tags": {"user": f"user-{number % 5000}"}}, {"output": b"nothing new"})


def measure(browser, folder, steps, views):
    with SERVICE["viewing"](folder=folder) as link, closing(browser.new_page()) as page:
        page.goto(link.split("#")[0] + "#/nowhere")
        page.evaluate("token => localStorage.setItem('unsilent-token', token)", link.split("token=")[1])
        page.reload()
        page.get_by_text("Nothing has this address").wait_for()
        page.evaluate(DRAW, ["runs/whole", ".flow"])  # the server imports its rules on first use
        for name, address, drawn, _ in views:
            if not (took := page.evaluate(DRAW, [address and address.format(last=steps + 1, late=steps - 3), drawn])):
                sys.exit(f"{name} was not drawn: {page.locator('main').inner_text()[:300]}")
            yield name, took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the stores here, and use them if they are")
    given, times = parser.parse_args(), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        small, large = ((given.keep or Path(scratch)) / name for name in ("small", "large"))
        for folder, *size in ((small, FEW_RUNS, FEW_STEPS), (large, given.runs, given.steps)):
            if not folder.exists():
                folder.mkdir(parents=True)
                fill(folder, *size)
            else:
                recheck(folder)
        with SERVICE["chromium"]() as browser:
            for folder, steps in ((small, FEW_STEPS), (large, given.steps)) * given.rounds:
                taken = [*measure(browser, folder, steps, VIEWS), *measure(browser, folder, steps, LATE)]
                with unchecked(folder):
                    taken += measure(browser, folder, steps, UNCHECKED)
                for name, took in taken:
                    times[name, folder].append(took)
    print(f"ms, for {given.runs:,} runs and {given.steps:,} steps; small is {FEW_RUNS} runs and {FEW_STEPS} steps")
    median = {key: statistics.median(values) for key, values in times.items()}
    return judged(
        [
            Figure(name, median[name, large], "small", median[name, small], TARGET if is_judged else None)
            for name, _, _, is_judged in VIEWS + LATE + UNCHECKED
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
