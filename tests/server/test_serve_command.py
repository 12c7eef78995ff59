"""`unsilent serve` as a process."""

import json
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from click.testing import CliRunner
from server.wire_level import ASKED, CHAT, WAIT, Client, upstream, whole

from unsilent.cli import unsilent
from unsilent.model import Settings
from unsilent.store import open_store

CUT = json.dumps(
    {"choices": [{"message": {"role": "assistant", "content": "一半"}, "finish_reason": "length"}]}
).encode()


@contextmanager
def serving(folder, *options, program=("-m", "unsilent")):
    command = [sys.executable, *program, "serve", "--port", "0", "--store", folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            greeting = ""
            while "store:" not in greeting:
                greeting += (line := process.stdout.readline())
                assert line, process.stderr.read()
            yield process, Client(re.search(r"http://\S+", greeting)[0]), greeting
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_two_upstreams_and_a_clean_stop(tmp_path, number):
    with upstream(whole(CUT)) as first, upstream(whole(CUT)) as second:
        options = ["--upstream", first.url, "--upstream", f"b={second.url}/v1"]
        with serving(tmp_path, *options) as (process, client, greeting):
            assert f"base URL: {client.url}/b in place of {second.url}/v1\n" in greeting
            client.call("/v1" + CHAT, ASKED, "x-unsilent-run: one")
            client.call("/b" + CHAT, ASKED, "x-unsilent-run: one", "x-user-id: u")
            process.send_signal(number)
            assert (process.communicate(timeout=WAIT), process.returncode) == (("", ""), 0)
    assert first.requests[0].line == second.requests[0].line == f"POST /v1{CHAT} HTTP/1.1"
    with open_store(tmp_path, Settings()) as store:
        assert [(run.id, run.calls, run.events, run.user) for run in store.runs()] == [("one", 2, 4, "u")]


SILENT_STORE = """
import threading, unsilent.cli, unsilent.server.site, unsilent.store
unsilent.server.site.STOP_SECONDS = 0.1
unsilent.store.Store.add_rows = lambda *_: threading.Event().wait()
unsilent.cli.main()
"""


def test_it_stops_though_the_store_never_answers(tmp_path):
    with (
        upstream() as server,
        serving(tmp_path, "--upstream", server.url, "--workers", "0", program=("-c", SILENT_STORE)) as started,
    ):
        process, client, _ = started
        assert client.call().status == 200
        process.terminate()
        assert ("with 2 events not stored" in process.communicate(timeout=WAIT)[1], process.returncode) == (True, 1)


def test_findings_are_printed_on_request_in_the_encoding_of_the_console(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "gbk")
    with (
        upstream(whole(CUT)) as server,
        serving(tmp_path / "🧾", "--upstream", server.url, "--findings") as (process, client, greeting),
    ):
        client.call()
        process.terminate()
        printed = process.stdout.buffer.read().decode("gbk")
        assert "[output-cut]" in printed and "一半" in printed and r"\U0001f9fe" in greeting


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--findings", "--workers", "0"], "cannot go with"),
        (["--token", "short"], "at least 16"),
        (["--strict"], "name an --upstream"),
        (["--upstream", "ollama"], "must be a URL"),
        (["--upstream", "http://localhost:4318/v1"], "the server's own port"),
    ],
)
def test_mistakes_are_refused_before_anything_listens(options, complaint, monkeypatch):
    monkeypatch.setattr("unsilent.cli.serve._serve", None)
    result = CliRunner().invoke(unsilent, ["serve", *options], env={"UNSILENT_TOKEN": None})
    assert (result.exit_code, complaint in result.stderr) == (2, True)


def test_other_machines_are_not_served_without_a_token(tmp_path, monkeypatch):
    monkeypatch.setattr("unsilent.server.serving.serve_until_signal", None)
    arguments = ["serve", "--host", "team.example", "--store", str(tmp_path / "store")]
    result = CliRunner().invoke(unsilent, arguments, env={"UNSILENT_TOKEN": None})
    assert (result.exit_code, "set UNSILENT_TOKEN" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(unsilent, ["serve", "--port", str(port), "--store", str(tmp_path)])
    assert result.exit_code == 2
    assert f"cannot listen on 127.0.0.1:{port}: the port is in use" in result.stderr
