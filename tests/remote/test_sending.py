"""The sender, its spool and the intake, with faults from a scripted proxy."""

import errno
import os
import random
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
import pytest
import secrets_made_up
from hypothesis import given, settings
from hypothesis import strategies as st
from remote.serving import READ, WAIT, WRITE, proxy, served
from running import wait_until
from stored_runs import ROWS, agent_events, as_json, cli, event, gist

from unsilent.model import Event, Settings
from unsilent.recorder import scratch
from unsilent.recorder.sending import Sender
from unsilent.recorder.sending.spool import Spool
from unsilent.remote import Server, batches
from unsilent.remote.client import Client
from unsilent.store import Selection, open_store

EVERY = Selection(inactive_too=True)
DOWN = (503, {}, b"")


@pytest.fixture
def server():
    with served("served") as (url, store):
        store.url = url
        yield store


@contextmanager
def sending(url, token=WRITE, origin="app.py #1"):
    said, others = [], set(threading.enumerate())
    sender = Sender(Server.to_write(url, token), Settings(), origin, said.append)
    couriers = [thread for thread in set(threading.enumerate()) - others if thread.name == "unsilent-courier"]
    sender.said = said
    try:
        yield sender
    finally:
        sender.close(0)
        for courier in couriers:  # as at the end of a process: its last try must not meet the test's next step
            wait_until(lambda courier=courier: courier not in threading.enumerate())


def send(url, events, token=WRITE, seconds=WAIT):
    """What is said on the way, and at the end."""
    with sending(url, token) as sender:
        sender.submit(events)
        return sender.flush(seconds), sender.said


def spooled():
    return sorted(Path(".unsilent/spool").glob("*/*.batch"))


def counts(store):
    return {run.id: run.events for run in store.runs(EVERY)}


def noisy(run, number, size):
    return event("step", f"{run}-{number}", run, {"output": random.Random(number).randbytes(size // 2).hex()})


def test_secrets_are_masked_first_and_findings_are_those_of_a_local_store(server, monkeypatch):
    monkeypatch.setenv("ERP_PASSWORD", own := "plain7words8here9")
    rows = [
        {**row, "api_key": secrets_made_up.key(number), "memo": f"{own} {WRITE}"} for number, row in enumerate(ROWS)
    ]
    events = agent_events("run1", rows=rows, sent=msgspec.json.encode(rows).decode()[:4000])
    with proxy(server.url, lambda body: None) as front:
        assert send(front.url, events) == ([], [])
    crossed = b"".join(batches.inflated(body, 1 << 30) for body in front.seen)
    assert b"~~~" in crossed
    assert not any(secret.encode() in crossed for secret in (secrets_made_up.key(0)[12:], own, WRITE))
    assert server.runs()[0].origin == "app.py #1"
    sizes = [{name: len(body) for name, body in each.bodies.items()} for each in server.events("run1")]
    assert sizes == [{name: len(body) for name, body in each.bodies.items()} for each in events]
    with open_store("local", Settings()) as local:
        local.add(events, "app.py #1")
    there, here = (as_json("check", "--store", place) for place in ("served", "local"))
    assert "exactly 4,000 characters" in there["runs"][0]["findings"][0]["cause"]
    told = [
        [(f["rule"], f["severity"], f["message"], f["loss"]) for f in gist(r)[0]["findings"]] for r in (there, here)
    ]
    assert told[0] == told[1]


def test_processes_of_one_spool_mask_a_value_alike(server):
    for run in ("a", "b"):
        send(server.url, [event("step", run, run, {"output": secrets_made_up.key()})])
    assert counts(server) == {"a": 1, "b": 1}
    assert server.events("a")[0].bodies == server.events("b")[0].bodies


def test_a_batch_whose_answer_was_lost_is_stored_once(server):
    answers = iter(["deaf", "deaf"])
    with proxy(server.url, lambda body: next(answers, None)) as front, sending(front.url) as sender:
        sender.submit(agent_events("run1", user=secrets_made_up.key()))
        wait_until(lambda: len(front.seen) == 3 and not spooled())
    assert counts(server) == {"run1": 5}


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((429, {"Retry-After": "0"}, b'{"error":{"message":"slow \\u001b down"}}'), "answered 429: slow"),
        ((503, {"Retry-After": "soon"}, b"<html>"), "answered 503; events wait in"),
        ((200, {}, b"<html>log in"), "is it an `unsilent serve`"),
        ((400, {}, b"plain HTTP to an HTTPS port"), "answered 400"),
        ("deaf", "cannot reach"),
    ],
)
def test_trouble_is_said_once_and_costs_nothing(server, answer, words):
    answers = iter([answer] * 3)
    with proxy(server.url, lambda body: next(answers, None)) as front, sending(front.url) as sender:
        sender.submit(agent_events("run1"))
        wait_until(lambda: len(sender.said) == 2)
        assert sender.flush(WAIT) == []
    assert words in sender.said[0]
    assert (sender.said[1], counts(server)) == (f"{front.url} takes events again", {"run1": 5})


def test_a_pause_that_the_server_asks_for_is_kept_and_not_waited_for(server):
    with proxy(server.url, lambda body: (429, {"Retry-After": "60"}, b"")) as front, sending(front.url) as sender:
        sender.submit(agent_events("run1"))
        for _ in range(2):
            [last] = sender.flush(30)
        assert last.startswith("5 of the events have not reached")
    assert len(front.seen) == 1


def test_a_redirect_is_not_followed(server):
    with (
        proxy(server.url, lambda body: None) as elsewhere,
        proxy(server.url, lambda body: (307, {"Location": elsewhere.url + batches.INTAKE_PATH}, b"")) as front,
    ):
        assert "a redirect, which is not followed" in send(front.url, agent_events("run1"))[1][0]
        assert "a redirect" in cli("ls", "--server", front.url).stderr
    assert (elsewhere.seen, len(spooled())) == ([], 1)


def test_a_proxy_from_the_environment_is_used_but_not_for_loopback(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with proxy(server.url, lambda body: None) as front:
        monkeypatch.setenv("http_proxy", front.url)
        send(server.url, agent_events("direct"))
        assert front.seen == []
        send("http://unsilent.invalid", agent_events("relayed"))
    assert counts(server) == {"direct": 5, "relayed": 5}


def test_a_server_that_never_answers_does_not_hold_the_end_up():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        sender = Sender(Server.to_write(f"http://127.0.0.1:{deaf.getsockname()[1]}", WRITE), Settings(), "app", len)
        sender.submit(agent_events("run1"))
        [last] = sender.flush(0.1)
        sender.close(0)
    assert (last.startswith("5 of the events have not reached"), len(spooled())) == (True, 1)


@pytest.mark.parametrize("token", ["mistyped-0123456789", READ])
def test_what_a_refused_token_left_goes_with_the_right_one(server, token):
    _, [line] = send(server.url, agent_events("run1"), token, seconds=30)
    assert ("refused the token" in line, "UNSILENT_TOKEN" in line, token in line) == (True, True, False)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (spooled()[0], spooled()[0].parent)] == [0o600, 0o700]
    assert send(server.url, []) == ([], [])
    assert (counts(server), spooled()) == ({"run1": 5}, [])


def test_another_project_s_batches_are_left_for_it(server):
    shop = as_json("project", "add", "shop", "--store", "served")
    [token] = [token["secret"] for token in shop["tokens"] if token["role"] == "write"]
    is_down = [True]
    with proxy(server.url, lambda body: DOWN if is_down else None) as front:
        send(front.url, agent_events("theirs"), token)
        is_down.clear()
        send(front.url, agent_events("ours"))
        assert (counts(server), len(spooled())) == ({"ours": 5}, 1)
        send(front.url, [], token)
    assert [run["id"] for run in as_json("ls", "--store", "served", "--project", "shop")["runs"]] == ["theirs"]


def test_after_413_a_batch_is_split_and_a_large_body_becomes_a_gap(server):
    events = [*agent_events("run1", rows=[*ROWS, {"id": random.Random(1).randbytes(20_000).hex()}], sent=ROWS[:3])]
    with proxy(server.url, lambda body: (413, {}, b"") if len(body) > 10_000 else None) as front:
        last, [line] = send(front.url, events)
    assert (last, "answered 413" in line, counts(server)) == ([], True, {"run1": 5})
    [run] = as_json("check", "--store", "served")["runs"]
    assert [finding for finding in run["findings"] if finding["severity"] != "note"] == []
    [gap] = [gap for step in server.recording("run1").steps for gap in step.gaps]
    assert "the server takes no event as large" in gap.reason


def test_an_event_that_the_server_cannot_read_costs_only_itself(server):
    last, _ = send(server.url, [*agent_events("run1"), Event({"kind": "step", "run": "run1"})])
    assert last == ["1 of the events were not sent: the server could not read it"]
    assert [(run.events, run.lost) for run in server.runs()] == [(6, 1)]


def test_a_full_spool_stays_in_bounds_and_every_event_is_stored_or_counted(server, monkeypatch):
    monkeypatch.setenv("UNSILENT_SPOOL_MB", "1")
    is_down = [True]
    with proxy(server.url, lambda body: DOWN if is_down else None) as front:
        with sending(front.url) as sender:
            for number in range(12):
                sender.submit([noisy("run1", number, 400_000)])
                last = sender.flush(WAIT)
        assert sum(path.stat().st_size for path in spooled()) < 1 << 20
        is_down.clear()
        send(front.url, [])
    [run] = server.runs(EVERY)
    assert (run.steps + run.lost, last[0]) == (12, f"{run.lost} of the events were not sent: the spool was full")
    assert sum("the spool was full" in line for line in sender.said) == 1


def test_on_a_full_disk_events_go_straight_to_the_server(server, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Spool, "put", full)
    assert (send(server.url, agent_events("run1")), counts(server)) == (([], []), {"run1": 5})


def test_where_no_spool_can_be_made_a_temporary_one_serves(server, monkeypatch):
    monkeypatch.setenv("UNSILENT_SPOOL", "pyproject.toml/spool")
    _, [line] = send(server.url, agent_events("run1"))
    assert (line.startswith("the spool ends with this process"), counts(server)) == (True, {"run1": 5})


def test_a_damaged_file_is_counted_and_holds_nothing_up(server):
    is_down = [True]
    with proxy(server.url, lambda body: DOWN if is_down else None) as front:
        for run in ("run1", "run2"):
            send(front.url, agent_events(run))
        spooled()[0].write_bytes(spooled()[0].read_bytes()[:100])
        is_down.clear()
        assert send(front.url, [])[0] == ["5 of the events were not sent: a file in the spool was damaged"]
    assert (sum(run.lost for run in server.runs(EVERY)), counts(server)["run2"], spooled()) == (5, 5, [])


def test_many_senders_share_a_spool(server):
    def work(number):
        with sending(server.url, origin=f"app.py #{number}") as sender:
            for step in range(10):
                sender.submit([noisy(f"run{number}", step, 100)])
                assert sender.flush(WAIT) == []

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert spooled() == []
    for number in range(4):
        assert [each.head["id"] for each in server.events(server.find(f"run{number}")[0].id)] == [
            f"run{number}-{step}" for step in range(10)
        ]


def test_the_collector_s_own_copy_is_kept_small(monkeypatch):
    monkeypatch.setattr(scratch, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(scratch, "LOOK_EVERY_SECONDS", 0.01)
    with open_store("own", Settings()) as store:
        for number in range(20):
            store.add([noisy(f"run{number}", number, 200_000)], "app.py")
        store.add([event("run", "going", "going", started=1.0)], "app.py")
        with closing(scratch.Trimmer(store, "app.py")):
            wait_until(lambda: sum(path.stat().st_size for path in Path("own").iterdir()) < 1 << 20)
        assert {"going", "run19"} <= set(counts(store))


def post(url, body, token=WRITE, **headers):
    client = Client(Server(url, token), seconds=WAIT, max_bytes=1 << 20)
    try:
        return client.ask(batches.INTAKE_PATH, body, {"Content-Type": batches.CONTENT_TYPE, **headers})
    finally:
        client.close()


def test_the_intake_s_refusals(server, monkeypatch):
    good = batches.encoded(batches.Batch("app.py", agent_events("run1")))
    many = batches.encoded(batches.Batch("app.py", [Event({})] * 10_001))
    bomb = batches.compressed(bytes(65 << 20))
    later = msgspec.msgpack.encode({"version": 2, "origin": "", "events": []})
    replies = [
        post(server.url, good, READ),
        post(server.url, good, **{"x-unsilent-project": "shop"}),
        post(server.url, good[:-5]),
        post(server.url, many),
        post(server.url, bomb, **{"Content-Encoding": "zstd"}),
        post(server.url, later),
    ]
    assert [reply.status for reply in replies] == [403, 403, 400, 413, 413, 415]

    def fail(*_):
        raise OSError("the disk is gone")

    monkeypatch.setattr("unsilent.store.Store.add_rows", fail)
    assert ((down := post(server.url, good)).status, down.retry_after, counts(server)) == (503, 2, {})


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 60), st.binary(max_size=6), st.text(st.characters(), max_size=5))
def test_a_batch_reads_back_or_is_refused(place, damage, text):
    batch = batches.Batch("app", [Event({"kind": "step", "id": "1", "name": text}, {"output": damage})])
    data = batches.encoded(batch)
    assert batches.read_batch(data) == batch
    try:
        assert isinstance(batches.read_batch(data[:place] + damage + data[place + len(damage) :]), batches.Batch)
    except ValueError as error:
        assert str(error)
