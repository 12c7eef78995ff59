"""Programs that end badly under `unsilent run`, against scripted servers."""

import subprocess
import sys

import pytest
from probing import write_program
from running import UNSILENT, alarms, environment, recordings, report_of, run, wait_until
from scripted_http import HANG, Answer, encoded, scripted_http

from unsilent.store import StoreError

WISH = {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "search", "arguments": "{}"}}]}
SCRIPT = {
    "model": Answer(encoded({"choices": [{"message": WISH, "finish_reason": "tool_calls"}]})),
    "down": Answer(b'{"error": "token expired", "access_token": "hush-9f8e7d6c5b4a"}', 401),
    "silent": Answer([HANG], None),
}
PROGRAM = """
import os, resource, subprocess, sys, threading
import httpx

def search():
    {tool}

URL = sys.argv[1]
httpx.post(URL + "/model/v1/chat/completions", json={{"model": "m", "messages": [{{"role": "user", "content": "找"}}]}})
search()
"""
LOOPBACK = {"NO_PROXY": "127.0.0.1"}


@pytest.fixture
def server():
    with scripted_http(SCRIPT) as server:
        yield server


def ended(folder, server, tool):
    done = run(folder, sys.executable, write_program(folder, PROGRAM.format(tool=tool)), server.url, env=LOOPBACK)
    (finding,) = [finding for finding in alarms(report_of(folder)) if not finding.caused_by]
    assert f"[{finding.rule}]" in done.stderr
    return finding


def test_expired_credentials_end_the_run_and_their_bodies_are_masked(tmp_path, server):
    finding = ended(tmp_path, server, 'httpx.post(URL + "/down", data={"password": "hush-1a2b3c"}).raise_for_status()')
    assert (finding.rule, finding.layer, "has expired" in finding.message) == ("terminal-blocker", "external", True)
    (call,) = [step for step in recordings(tmp_path)[0].steps if step.kind == "external"]
    assert ("password=" in call.sent, "token expired" in call.answered) == (True, True)
    assert "hush" not in call.sent + call.answered


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_memory_that_is_refused(tmp_path, server):
    finding = ended(tmp_path, server, "resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)); bytearray(1 << 30)")
    assert finding.message == "the program ran out of memory during search"


def test_a_child_that_was_killed(tmp_path, server):
    finding = ended(tmp_path, server, 'subprocess.run(["sh", "-c", "kill -9 $$"])')
    assert finding.message == "the child process sh was killed by SIGKILL during search"


def test_a_call_is_not_said_to_hang_until_its_process_has_gone(tmp_path, server):
    tool = "threading.Thread(target=lambda: os._exit(len(sys.stdin.read()))).start(); "
    tool += 'httpx.get(URL + "/silent", timeout=None)'
    command = [*UNSILENT, "run", "--", sys.executable, write_program(tmp_path, PROGRAM.format(tool=tool)), server.url]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=environment(tmp_path, LOOPBACK), **pipes) as process:
        wait_until(lambda: server.requests["silent"] and _has_its_call(tmp_path))
        assert not alarms(report_of(tmp_path))
        told = process.communicate("")[1]
    (finding,) = alarms(report_of(tmp_path))
    assert (process.returncode, finding.rule, "warning[never-returned]" in told) == (0, "never-returned", True)
    assert "/silent, with no time-out" in finding.cause


def _has_its_call(folder):
    try:
        return any(step.kind == "external" for recording in recordings(folder) for step in recording.steps)
    except StoreError:  # it is not there yet
        return False
