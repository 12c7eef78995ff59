"""Whatever dies, no acknowledged span is lost or doubled, and every run is checked and alerted once."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import postgres
import pytest
from fleet import Node, Process, Traffic, until
from server.wire_level import ASKED, CHAT, Client, upstream, whole

from unsilent.model import Settings
from unsilent.store import open_store

pytestmark = [pytest.mark.services, pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")]
CONFIGURATION = """
[monitor]
quiet_seconds = 0.3
lease_seconds = 2

[alerts.receivers.hook]
kind = "webhook"
url = "{}"
secret = "whsec_c2VjcmV0LWZvci10aGUtdGVzdC1vbmx5"
severity = "warning"
cool_down_seconds = 0
timeout_seconds = 1
"""


@pytest.fixture
def hook(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with upstream() as receiver:
        (tmp_path / "unsilent.toml").write_text(CONFIGURATION.format(receiver.url))
        yield receiver


@pytest.fixture
def started():
    with ExitStack() as stack:
        yield lambda process: stack.enter_context(closing(process))


def alerts_by_run(hook):
    """A sender that dies before it has noted its success sends again, with the same id."""
    ids = defaultdict(set)
    for request in list(hook.requests):
        (id,) = (line for line in request.headers if line.lower().startswith("webhook-id"))
        ids[json.loads(request.body)["data"]["run"]].add(id)
    return {run: len(found) for run, found in ids.items()}


def await_alerts(hook, traffic):
    until(lambda: len(alerts_by_run(hook)) >= len(traffic.acknowledged), "every run is alerted")


def assert_whole(place, hook, traffic):
    with open_store(place, Settings()) as store:
        stored = {run.id: sorted(event.head["id"] for event in store.events(run.id)) for run in store.runs()}
        results = {run: store.listing.one(run).result for run in stored}
        counted = sum(amount for (name, _), amount in store.counters.all().items() if name == "findings")
    assert sorted(stored.values()) == sorted(traffic.acknowledged)
    assert {(result.source_records, result.request_records) for result in results.values()} == {(12, 5)}
    assert (alerts_by_run(hook), counted) == (dict.fromkeys(stored, 1), len(stored))


def kill_while_it_holds_a_run(worker, store):
    """It is tried until the lease of a dead worker is seen, since a check takes only milliseconds."""

    def leases():
        with store.database.reading():
            return {row[0] for row in store.database.query("SELECT lease FROM pending WHERE lease IS NOT NULL")}

    while True:
        until(leases, "a run is claimed", pause=0.002)
        worker.kill()
        was_holding = bool(leases())
        worker.start()
        if was_holding:
            return


def test_two_nodes_and_two_workers_on_postgresql(tmp_path, hook, started):
    database = postgres.server()
    url = database.new_database()
    nodes = [started(Node(tmp_path, url, workers=0)) for _ in range(2)]
    with Traffic(nodes) as traffic:
        traffic.goes_on(20)
        workers = [started(Process(tmp_path, url, "worker"))]
        with open_store(url, Settings()) as store:
            kill_while_it_holds_a_run(workers[0], store)
        workers.append(started(Process(tmp_path, url, "worker")))
        for node, worker in zip(nodes, reversed(workers), strict=True):
            node.kill()
            traffic.fails()
            traffic.goes_on(3)
            worker.kill()
            node.start()
            worker.start()
            until(lambda node=node: is_ready(node), "the node is back")
        traffic.goes_on()
        try:
            database.kill()
            traffic.fails()
        finally:
            database.start()
        traffic.goes_on()
    await_alerts(hook, traffic)
    assert [process.stop() for process in (*nodes, *workers)] == [0] * 4
    assert_whole(url, hook, traffic)


def test_one_node_on_sqlite(tmp_path, hook, started):
    node = started(Node(tmp_path, tmp_path / "store", workers=1))
    with Traffic([node]) as traffic:
        traffic.goes_on(20)
        with open_store(tmp_path / "store", Settings()) as store:
            kill_while_it_holds_a_run(node, store)
        traffic.goes_on()
        node.kill()
        traffic.fails()
        node.start()
        traffic.goes_on()
    await_alerts(hook, traffic)
    assert node.stop() == 0
    assert_whole(tmp_path / "store", hook, traffic)


@pytest.fixture
def small_disk(tmp_path):
    """Its path for a command that starts with the given words, and its path from here."""
    (place := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=32m none "$0" && echo mounted && read _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script, place], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("it needs user namespaces, to mount a small disk")
        within = ["nsenter", "--target", str(holder.pid), "--user", "--mount", "--preserve-credentials"]
        yield place, within, Path(f"/proc/{holder.pid}/root{place}")


def test_a_disk_that_fills_up(tmp_path, hook, started, small_disk):
    place, within, from_here = small_disk
    node = started(Node(tmp_path, place / "store", workers=1, within=within))
    with Traffic([node]) as traffic:
        until(lambda: hook.requests, "the first alert comes")
        with suppress(OSError), open(from_here / "ballast", "wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
        until(lambda: not is_ready(node), "the node says that it cannot store")
        traffic.fails()
        (from_here / "ballast").unlink()
        traffic.goes_on()
    await_alerts(hook, traffic)
    assert node.stop() == 0
    assert "disk is full" in (tmp_path / "log").read_text()
    assert_whole(shutil.copytree(from_here / "store", tmp_path / "copy"), hook, traffic)


def test_a_gateway_starts_and_relays_while_the_database_is_down(tmp_path, hook, started, monkeypatch):
    database, token = postgres.server(), "x-unsilent-token: " + "w" * 16
    url = database.new_database()
    monkeypatch.setenv("UNSILENT_TOKEN", "w" * 16)
    with upstream(whole(b'{"a": 1}')) as model:
        try:
            database.stop()
            node = started(Node(tmp_path, url, 0, "--upstream", model.url))
            until(lambda: is_ready(node, "/_health"), "the node is up")
            assert (Client(node.url).call(CHAT, ASKED, token).body, is_ready(node)) == (b'{"a": 1}', False)
            until(lambda: "events were not stored" in (tmp_path / "log").read_text(), "the loss is told")
        finally:
            database.start()
        until(lambda: Client(node.url).call(CHAT, ASKED, token) and is_ready(node), "the node stores again")
    assert node.stop() == 0
    with open_store(url, Settings()) as store:
        assert store.runs()


def is_ready(node, path="/_ready"):
    with suppress(ConnectionError):
        return Client(node.url).call(path, b"", method="GET").status == 200
    return False
