"""`rm`."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from stored_runs import agent_events, as_json, cli, event, keep, listed, the_store
from support import orders


@pytest.fixture(autouse=True)
def runs(project):
    keep(agent_events("aaaa1111", at=1e9, user="alice", question="Where is parcel ZEBRA-QUARTZ?", rows=orders(30, 500)))
    keep(agent_events("bbbb2222", user="bob"))
    keep(agent_events("cccc3333", user="carol"))
    keep([event("log", "l", "dddd4444", started=1e9)])


def blobs():
    with closing(sqlite3.connect(".unsilent/store.db")) as connection:
        return {row[0] for row in connection.execute("SELECT data FROM pieces UNION SELECT skeleton FROM events")}


def on_disk():
    return b"".join(path.read_bytes() for path in Path(".unsilent").iterdir())


@pytest.mark.parametrize(
    "arguments", ["--yes", "--all", "aaaa", "aaaa ffff --yes", "aaaa --all --yes", "--text= --yes"]
)
def test_nothing_goes_by_accident(arguments):
    assert cli("rm", *arguments.split(), input="y\n").exit_code == 2
    assert len(listed("--all")) == 4


@pytest.mark.parametrize(
    ("arguments", "removed"),
    [
        ("aaaa", {"aaaa1111"}),
        ("--until 30d", {"aaaa1111", "dddd4444"}),
        ("--user nobody", set()),
        ("last --user nobody", set()),
        ("--all --user bob", {"bbbb2222"}),
        ("--all", {"aaaa1111", "bbbb2222", "cccc3333", "dddd4444"}),
    ],
)
def test_what_goes(arguments, removed):
    before = set(listed("--all"))
    assert {run["id"] for run in as_json("rm", *arguments.split(), "--yes")["removed"]} == removed
    assert set(listed("--all")) == before - removed


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "is_kept"), [(b"y\n", False), (b"\n", True)])
def test_it_asks_on_a_terminal(answer, is_kept):
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, answer)
        done = subprocess.run([sys.executable, "-m", "unsilent", "rm", "aaaa"], stdin=terminal, capture_output=True)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert b"ZEBRA-QUARTZ" in done.stderr
    assert b"remove 1 run for good?" in done.stderr
    assert ("aaaa1111" in listed()) == is_kept


def test_the_bytes_are_gone_while_a_recorder_has_the_store_open():
    with the_store() as recorder:
        recorder.runs()
        before, written = blobs(), on_disk()
        assert b"ZEBRA-QUARTZ" in written
        cli("rm", "--user", "alice", "--yes")
        gone, left = before - blobs(), on_disk()
    assert len(gone) > 5
    assert all(blob[-32:] in written for blob in gone)
    assert [blob for blob in gone if blob[-32:] in left and not any(blob[-32:] in kept for kept in blobs())] == []
    assert b"ZEBRA" not in left
    assert b"alice" not in left


def test_shared_pieces_last_as_long_as_any_of_their_runs():
    with the_store() as store:
        [run] = store.find("cccc")
        before = store.events(run.id)
        cli("rm", "aaaa", "bbbb", "--yes")
        assert store.events(run.id) == before != []
    cli("rm", "--all", "--yes")
    assert blobs() == set()


def test_a_duplicate_with_other_bodies_leaves_nothing_behind():
    keep([*agent_events("eeee5555", at=1e9), *agent_events("eeee5555", at=1e9, rows=orders(30, 100))])
    keep(agent_events("eeee5555", at=1e9, rows=orders(30, 200)))
    cli("rm", "--all", "--yes")
    assert blobs() == set()
