"""`unsilent worker`, and the workers of `serve`, as processes."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import postgres
import pytest
from monitoring import WAIT, check_all, children_of, is_running, lossy, result_of, rules_in, started, until
from server.wire_level import Client, upstream, whole
from stored_runs import agent_events, event
from support import assistant, exchange

from unsilent.model import Settings
from unsilent.monitor.checking import WHOLE_CHECK
from unsilent.store import open_store

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are looked up in /proc")

PLUGIN = """
import os, signal, time

def moody(run, stories):
    print("a plugin may print")
    if run.user == "crash":
        raise ValueError("out of tea")
    if run.user == "hang":
        assert 0 < signal.setitimer(signal.ITIMER_REAL, 0.05)[0] <= 100  # its time is nearly up
        while True:
            time.sleep(0.1)
    if run.user == "eat":
        bytearray(1 << 30)
    if run.user == "die":
        os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("UNSILENT_STORE", "UNSILENT_PROJECT"):
        monkeypatch.delenv(name, raising=False)


def configure(**monitor):
    Path("unsilent.toml").write_text("[monitor]\n" + "".join(f"{key} = {value}\n" for key, value in monitor.items()))


def with_plugin():
    (info := Path("site/moody-1.0.dist-info")).mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: moody\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[unsilent.rules]\nmoody = moody:moody\n")
    Path("site/moody.py").write_text(PLUGIN)
    return {"PYTHONPATH": str(Path("site").absolute())}


def test_new_projects_late_spans_and_hanging_calls_and_then_a_clean_stop():
    configure(quiet_seconds=0, hang_seconds=0.5)
    with started("worker", "--store", "s") as worker:
        worker.stderr.readline()
        with open_store(Path("s"), Settings(), project="later") as store:
            *before, answer, end = lossy("late")
            store.add([*before, end], "app")
            assert until(lambda: result_of(store, "late")).severity != "error"
            store.add([answer], "app")
            assert until(lambda: result_of(store, "late")).headline.startswith("the model saw 10 of the 30")

            start, call, tool, *rest = agent_events("slow")
            opened = event("tool", tool.head["id"], "slow", name="list_orders", started=tool.head["started"])
            store.add([start, call, opened], "app")
            until(lambda: result_of(store, "slow") and rules_in(store, "slow") == ["call-hanging"])
            store.add([tool, *rest], "app")
            assert until(lambda: result_of(store, "slow")).problems == ()
            assert store.counters.all()["runs_checked", ()] == 2
        children = until(lambda: children_of(worker, "keeper")) + children_of(worker, "checker")
        worker.send_signal(signal.SIGINT)
        assert (worker.communicate(timeout=WAIT), worker.returncode) == (("", ""), 0)
    assert len(children) == 2 and not any(map(is_running, children))


SIGNALLED_AS_IT_WAITS = """
import contextlib, signal, sys, threading, time, unsilent.cli.worker as command

def signal_it(frame, event, function):
    if function is time.sleep or frame.f_code is threading.Condition.wait.__code__:
        sys.setprofile(None)
        signal.raise_signal(signal.SIGTERM)

command.crew = lambda *_: contextlib.nullcontext(sys.setprofile(signal_it))
command.worker([])
"""


def test_a_signal_stops_it_that_comes_as_it_begins_to_wait():
    done = subprocess.run([sys.executable, "-c", SIGNALLED_AS_IT_WAITS], capture_output=True, text=True, timeout=WAIT)
    assert (done.returncode, "checking the runs" in done.stderr) == (0, True)


def crashes_after(moods, **monitor):
    configure(**monitor)
    with open_store(Path("s"), Settings()) as store, started("worker", "--store", "s", env=with_plugin()) as worker:
        store.add([step for mood in moods for step in lossy(mood, user=mood)], "app")
        results = {mood: until(lambda mood=mood: result_of(store, mood)) for mood in moods}
        worker.terminate()
        return results, store.counters.all(), worker.communicate(timeout=WAIT)


def test_a_rule_that_crashes_hangs_or_eats_memory_stops_nothing_else():
    results, counted, (out, err) = crashes_after(
        ["crash", "hang", "eat", "fine"], check_seconds=100, check_megabytes=200
    )
    assert {mood: result.severity for mood, result in results.items()} == dict.fromkeys(results, "error") | {
        "hang": None
    }
    assert "ValueError: out of tea (moody.py:7)" in results["crash"].crashes[0]
    assert "MemoryError" in results["eat"].crashes[0] and results["fine"].crashes == ()
    assert results["hang"].crashes[0].startswith("the check was given up: it took more than 100 seconds")
    assert [counted["rule_crashes", (("rule", rule),)] for rule in ("moody", WHOLE_CHECK)] == [2, 1]
    assert out == "" and "out of tea (moody.py:7); first on run crash in " in err


@pytest.mark.services
def test_a_run_that_kills_its_worker_is_given_up():
    results, counted, (_, err) = crashes_after(["die", "fine"], lease_seconds=1)
    assert results["die"].crashes == ("the check was given up: 4 workers died on this run",)
    assert results["fine"].severity == "error" and counted["lost_records", ()] == 20
    assert "a worker was killed by signal 9, and is started again (4 in all)" in err


def test_a_servers_worker_starts_with_the_first_run_is_replaced_and_does_not_outlive_it():
    with started("serve", "--port", "0", "--store", "s") as server:
        server.stdout.readline()
        assert children_of(server, "checker") == []
        with open_store(Path("s"), Settings()) as store:
            store.add(lossy("first"), "app")
            until(lambda: result_of(store, "first"))
            [first] = children_of(server, "checker")
            os.kill(first, signal.SIGKILL)
            store.add(lossy("r"), "app")
            until(lambda: result_of(store, "r"))
        children = children_of(server, "checker")
    assert children and first not in children
    until(lambda: not any(map(is_running, children)))


def test_a_relayed_call_is_printed_while_it_hangs_and_its_finding_then_goes():
    configure(quiet_seconds=0, hang_seconds=0.3)
    may_answer, answer = threading.Event(), json.dumps(exchange([], assistant("好"))["response"]).encode()
    with (
        upstream(lambda call: (may_answer.wait(120), call.wfile.write(whole(answer)))) as model,
        started("serve", "--port", "0", "--store", "s", "--upstream", model.url, "--findings") as server,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(Client(server.stdout.readline().split()[-1]).call)
        watchdog = threading.Timer(120, server.kill)
        watchdog.start()
        printed = next((line for line in server.stdout if "[" in line), None)
        watchdog.cancel()
        may_answer.set()
        assert printed == "warning[call-hanging]: the call to m has not returned\n"
        with open_store(Path("s"), Settings()) as store:
            [run] = store.runs()
            until(lambda: (result := result_of(store, run.id)) and not result.problems)


def test_a_worker_delivers_alerts_and_applies_sampling_and_retention():
    with upstream(whole(b"ok")) as chat, open_store(Path("s"), Settings()) as store:
        store.add(lossy("expired"), "app")
        with store.database.writing():
            store.database.execute("UPDATE events SET received = received - 3 * 86400")
        store.add([*lossy("lossy"), *agent_events("clean")], "app")
        check_all(store)
        store.add(lossy("new"), "app")
        configure(sample=0, sample_after_hours=1e-9)
        with Path("unsilent.toml").open("a") as file:
            file.write(f'[retention]\nmax_age = "2d"\n[alerts.receivers.chat]\nkind = "slack"\nurl = "{chat.url}"\n')
        with started("worker", "--store", "s", env={"no_proxy": "127.0.0.1"}):
            until(lambda: {run.id for run in store.runs()} == {"lossy", "new"} and chat.requests)
    assert b"saw 10 of the 30 records" in chat.requests[0].body


@pytest.mark.services
def test_the_database_may_be_down_at_the_start_and_go_away_later():
    database = postgres.server()
    url = database.new_database()
    with open_store(url, Settings()) as store:
        database.stop()
        with started("worker", "--jobs", "2", env={"UNSILENT_STORE": url}) as worker:
            try:
                said = worker.stderr.readline() + worker.stderr.readline()
            finally:
                database.start()
            for run in ("one", "two"):
                store.add(lossy(run), "app")
                until(lambda run=run: result_of(store, run))
                database.restart()
            worker.terminate()
            said += worker.stderr.read()
        assert store.counters.all()["lost_records", ()] == 40
    assert "cannot open the store" in said and database.password not in said and "started again" not in said
