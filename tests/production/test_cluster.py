"""`check --cluster` on a real Dask scheduler with two worker processes."""

import json
import os
import shutil
import socket
import subprocess
from functools import partial
from pathlib import Path

import pytest
from dask_service import dask_cluster
from msgspec.structs import replace
from running import UNSILENT, environment

from unsilent.checking import cluster as clustering
from unsilent.checking.cluster import ClusterError, Killed, on_cluster
from unsilent.model import Settings
from unsilent.store import Filter, open_store

pytestmark = pytest.mark.services
TRACES = Path(__file__).parents[1] / "traces"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as address:
        yield address


def unsilent(folder, *arguments):
    return subprocess.run([*UNSILENT, *map(str, arguments)], cwd=folder, env=environment(folder), capture_output=True)


def test_files_and_stored_runs_get_the_same_report_as_on_one_core(address, tmp_path):
    (tmp_path / "torn.json").write_text('{"resourceSpans": [')
    assert unsilent(tmp_path, "import", Path(__file__).parents[2] / "docs/examples/lossy.json").returncode == 0
    arguments = [
        "check",
        *sorted(TRACES.rglob("*.json*"))[::12],
        "torn.json",
        "missing.json",
        "last",
        "--format",
        "json",
    ]
    here, there = unsilent(tmp_path, *arguments, "--jobs", "1"), unsilent(tmp_path, *arguments, "--cluster", address)
    assert (there.returncode, there.stdout, there.stderr) == (here.returncode, here.stdout, here.stderr)
    report = json.loads(there.stdout)
    assert len(report["runs"]) > 10 and report["causes"] and len(report["unreadable"]) >= 2


def test_a_call_that_ends_its_workers_costs_only_itself(address):
    found = dict(on_cluster(address, [partial(int, "7"), partial(os._exit, 9)]))
    assert (found[0], type(found[1])) == (7, Killed)


def test_workers_with_other_rules_are_refused(address, monkeypatch):
    monkeypatch.setattr(clustering, "edition", lambda: "older")
    with pytest.raises(ClusterError, match="other rules or plugins"):
        list(on_cluster(address, [int]))


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(clustering, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused, pytest.raises(ClusterError, match="cannot reach a Dask scheduler"):
        unused.bind(("127.0.0.1", 0))
        list(on_cluster(f"tcp://127.0.0.1:{unused.getsockname()[1]}", [int]))


def test_an_address_that_is_none():
    with pytest.raises(ClusterError, match="unknown address scheme 'foo'"):
        list(on_cluster("foo://127.0.0.1", [int]))


def test_a_recheck_stores_and_says_the_same_as_on_one_core(address, tmp_path):
    unsilent(tmp_path, "import", *sorted(TRACES.rglob("*.json*"))[::48], "--store", "here")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    here = unsilent(tmp_path, "recheck", "--store", "here", "--format", "json")
    there = unsilent(tmp_path, "recheck", "--store", "there", "--format", "json", "--cluster", address)
    assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, b"")
    assert len(json.loads(there.stdout)["runs"]) > 3

    def results(name):
        with open_store(tmp_path / name, Settings()) as store:
            return [replace(run.result, checked=0) for run in store.listing.page(Filter(limit=1000)).runs]

    assert results("here") == results("there")
