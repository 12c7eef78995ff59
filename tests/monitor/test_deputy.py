"""Who writes the audit log of a server that has no alerts, retention or sampling."""

import sys
import threading
from types import SimpleNamespace

import pytest
from gating import gate, gated, tool
from keeping import next_day
from monitoring import check_all, children_of, started, until

from unsilent import audit
from unsilent.config import settings_from
from unsilent.model import Settings
from unsilent.monitor import deputy
from unsilent.monitor.plan import CallForKeeper, Plan
from unsilent.monitor.projects import WatchedStores
from unsilent.store import open_store


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "s", Settings()) as store:
        store.add(gated(gate("approved", by="mei"), tool(), run="r"), "app")
        store.sort()
        yield store


def logged(store):
    return [(entry.run, entry.approved_by) for entry in audit.log_of(store).read()[0].values()]


def sent_in_two_rounds(store, monkeypatch, keeper="on call"):
    monkeypatch.setattr(deputy, "ROUND_SECONDS", 0)
    monkeypatch.setattr(deputy, "PATIENCE_SECONDS", 3600)
    plan, sent = Plan(location=store.location, settings=Settings(), keeper=keeper), []
    projects = WatchedStores(plan, sent.append)
    checker = deputy.Deputy(SimpleNamespace(plan=plan, send=sent.append, stopping=threading.Event()), projects)
    checker.keep_log()
    checker.keep_log()
    projects.close()
    return sent


def test_a_checker_waits_for_a_runs_result_and_logs_its_calls_from_that(store, monkeypatch):
    assert (sent_in_two_rounds(store, monkeypatch), logged(store)) == ([], [])
    check_all(store)
    assert (sent_in_two_rounds(store, monkeypatch), logged(store)) == ([], [("r", "mei")])


@pytest.mark.parametrize("keeper", ["standing", "apart"])
def test_it_leaves_the_log_to_a_keeper_that_runs_anyway(store, monkeypatch, keeper):
    check_all(store)
    assert (sent_in_two_rounds(store, monkeypatch, keeper), logged(store)) == ([], [])


def test_it_reads_no_run_that_has_long_had_no_result_and_calls_for_the_keeper_once(store, monkeypatch):
    next_day(store, days=1)
    assert (sent_in_two_rounds(store, monkeypatch), logged(store)) == ([CallForKeeper()], [])


@pytest.mark.skipif(sys.platform != "linux", reason="processes are looked up in /proc")
@pytest.mark.parametrize(("checked_with", "keepers"), [({}, 0), ({"risk": {"tools": ["other"]}}, 1)])
def test_a_server_starts_its_keeper_only_for_a_run_that_must_be_read(store, monkeypatch, checked_with, keepers):
    monkeypatch.chdir(store.folder.parent)
    check_all(store, settings_from(checked_with, "test"))
    with started("serve", "--port", "0", "--store", "s") as server:
        assert until(lambda: logged(store)) == [("r", "mei")]
        assert len(children_of(server, "keeper")) == keepers
