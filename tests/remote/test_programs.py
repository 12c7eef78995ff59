"""Real programs, and a real `unsilent serve`."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import secrets_made_up
from probing import write_program
from remote.serving import WAIT, WRITE, served
from running import UNSILENT, held_port, run, wait_until
from sdk_programs import model, program, run_alone
from stored_runs import as_json, cli

from unsilent.model import Settings
from unsilent.store import Selection, open_store

LOSSY = """
with unsilent.record(user=sys.argv[-1]) as run:
    ask(unsilent.source("reports", DOCS, key="id")[:20])
"""


def test_the_sdk_sends_and_still_checks(tmp_path):
    with served("served") as (url, store):
        source = f"unsilent.init(server={url!r}, token={WRITE!r})\n{LOSSY}print(run.check().findings[0].rule)"
        done = run_alone(tmp_path, program(source))
        assert (done.stdout, done.stderr) == ("records-dropped\n", "")
        assert [(entry.calls, entry.steps) for entry in store.runs(Selection(inactive_too=True))] == [(1, 2)]
    assert not list(Path(".unsilent").glob("store.db*"))


def test_disabled_starts_nothing_and_points_past_the_gateway(tmp_path):
    source = "import os; print(os.environ['LLM_URL'], 'UNSILENT_COLLECTOR' in os.environ); raise SystemExit(7)"
    flags = ["--gateway", "http://127.0.0.1:9/v1", "--gateway-var", "LLM_URL"]
    done = run(tmp_path, sys.executable, "-c", source, flags=flags, env={"UNSILENT_DISABLED": "1"})
    assert (done.returncode, done.stdout) == (7, "http://127.0.0.1:9/v1 False\n")
    assert not Path(".unsilent").exists()


@contextmanager
def serve(port):
    command = [*UNSILENT, "serve", "--port", str(port), "--store", "served", "--token", WRITE, "--workers", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert re.search(r"http://\S+", process.stdout.readline())
            yield process
        finally:
            process.kill()


@pytest.fixture
def port(monkeypatch):
    with held_port() as port:
        monkeypatch.setenv("UNSILENT_SERVER", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("UNSILENT_TOKEN", WRITE)
        yield port


def stored():
    with open_store("served", Settings()) as store:
        return store.runs(Selection(inactive_too=True))


def spooled():
    return list(Path(".unsilent/spool").glob("*/*.batch"))


@pytest.mark.services
def test_a_server_that_is_killed_in_mid_stream_loses_and_doubles_nothing(tmp_path, port):
    source = """
    import time
    unsilent.init()
    is_child, count = not os.fork(), 0
    client = httpx.Client()
    while not os.path.exists("enough"):
        with unsilent.record(user=f"{is_child} {count}"):
            ask(unsilent.source("reports", DOCS, key="id"), stream=True)
        count += 1
        time.sleep(0.05)
    os.write(1, b"%d\\n" % count)
    is_child or os.wait()
    """
    with model(tmp_path) as environment, open("said", "w") as said:
        command = [sys.executable, write_program(tmp_path, program(source))]
        app = subprocess.Popen(command, env={**os.environ, **environment}, stdout=subprocess.PIPE, stderr=said)
        try:
            for _ in range(2):
                with serve(port):
                    before = len(stored())
                    wait_until(lambda: len(stored()) > before + 5)  # noqa: B023
                wait_until(lambda: len(spooled()) > 2 and "cannot reach" in Path("said").read_text())
            with serve(port):
                wait_until(lambda: len(spooled()) < 2)
                Path("enough").touch()
                made = sum(map(int, app.communicate(timeout=WAIT)[0].split()))
                wait_until(lambda: not spooled())
        finally:
            app.kill()
    assert [(entry.events, entry.lost, entry.open) for entry in stored()] == [(5, 0, False)] * made
    assert Path("said").read_text().count("cannot reach") == 1


@pytest.mark.services
def test_what_a_killed_program_left_goes_with_the_next(tmp_path, port):
    secret = secrets_made_up.key()
    source = f"""{LOSSY}
import glob, time
from unsilent.recorder.probe import link
while not glob.glob(".unsilent/spool/*/*.batch"):
    time.sleep(0.05)
link.ask({{"ask": "flush", "send": True}}, 60)
print(flush=True)
time.sleep(600)
"""
    with model(tmp_path) as environment:
        command = [sys.executable, write_program(tmp_path, program(source)), secret]
        with subprocess.Popen(command, env={**os.environ, **environment}, stdout=subprocess.PIPE) as app:
            app.stdout.readline()
            app.kill()
        assert spooled()
        with serve(port):
            done = run(tmp_path, sys.executable, write_program(tmp_path, program(LOSSY)), "next", env=environment)
            wait_until(lambda: not spooled())
    assert "[records-dropped]" in done.stderr
    assert [entry.user[:11] for entry in stored()] == ["next", "sk-proj-~~~"]


@pytest.mark.services
def test_a_store_may_be_a_postgresql_url(tmp_path):
    import postgres

    place = ["--store", postgres.server().new_database(), "--project", "shop"]
    with model(tmp_path) as environment:
        done = run(
            tmp_path, sys.executable, write_program(tmp_path, program(LOSSY)), "ana", flags=place, env=environment
        )
    assert "[records-dropped]" in done.stderr
    source = f"unsilent.init(store={place[1]!r})\n{LOSSY}print(run.check().findings[0].rule)"
    assert run_alone(tmp_path, program(source), UNSILENT_PROJECT="shop").stdout == "records-dropped\n"
    assert [entry["user"] for entry in as_json("ls", *place)["runs"]] == ["app.py", "ana"]
    assert "no run in postgresql://" in cli("show", "ffff", *place).stderr
