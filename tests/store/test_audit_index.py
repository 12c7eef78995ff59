"""A process that goes on logging high-risk calls."""

import sys
from contextlib import nullcontext

import pytest
from gating import conversation, events, gate, gated, model, tool
from keeping import next_day
from monitoring import check_all

from unsilent import audit
from unsilent.audit import updating
from unsilent.config import settings_from
from unsilent.model import Settings
from unsilent.store import open_store


def log_a_call(store, run):
    store.add(gated(gate("approved", by="mei"), tool(), run=run), "app")
    audit.bring_up_to_date(store, Settings())


def runs_in_log(store):
    return [entry.run for entry in audit.log_of(store).read()[0].values()]


def test_a_new_call_does_not_read_the_log_again(store, monkeypatch):
    for number in range(6):
        log_a_call(store, f"r{number}")
    read, link_of = [], audit.AuditLog.link_of
    monkeypatch.setattr(audit.AuditLog, "link_of", lambda log, line: read.append(line) or link_of(log, line))
    log_a_call(store, "new")
    assert (len(read), runs_in_log(store)[-2:]) == (2, ["r5", "new"])


def test_it_sees_what_another_process_logged_and_that_the_log_was_archived(store, place):
    log_a_call(store, "a")
    with open_store(place, Settings()) as other:
        log_a_call(other, "b")
    log_a_call(store, "c")
    assert [link.number for _, link in audit.log_of(store).lines()] == [1, 2, 3]
    if store.database.is_shared:
        with store.database.writing():
            store.database.execute("DELETE FROM audit")
    for path in store.folder.glob("audit.[jh]*"):
        path.unlink()
    log_a_call(store, "d")
    assert [link.number for _, link in audit.log_of(store).lines()] == [1, 2, 3, 4]
    assert runs_in_log(store) == ["a", "b", "c", "d"]


def test_the_log_takes_a_checked_runs_calls_from_its_result_unless_the_settings_differ(store, monkeypatch):
    store.add(gated(gate("approved", by="mei"), tool(), run="r"), "app")
    [run] = store.runs()
    expected = [sighting.entry for sighting in updating.sightings_in(store, run, Settings())]
    check_all(store)
    read, recording = [], store.recording
    monkeypatch.setattr(store, "recording", lambda run: read.append(run) or recording(run))
    audit.bring_up_to_date(store, Settings())
    assert (list(audit.log_of(store).read()[0].values()), len(expected), read) == (expected, 1, [])
    audit.bring_up_to_date(store, settings_from({"risk": {"tools": ["other"]}}, "test"))
    assert read == ["r"]


def test_beside_workers_it_waits_for_a_runs_check_but_not_for_ever(store):
    store.add(gated(gate("approved", by="mei"), tool(), run="r"), "app")
    store.sort()
    assert audit.bring_up_to_date(store, Settings(), patience=3600) == 0 and audit.is_behind(store, Settings())
    next_day(store, days=1)
    assert audit.bring_up_to_date(store, Settings(), patience=3600) == store.newest_seq()
    assert runs_in_log(store) == ["r"] and not audit.is_behind(store, Settings())


def test_what_it_has_gone_through_stays_logged_if_it_is_stopped(store, monkeypatch):
    store.add([step for run in "abc" for step in gated(gate("approved"), tool(), run=run)], "app")
    monkeypatch.setattr(updating, "_RUNS_AT_ONCE", 2)
    turns = iter([nullcontext(), nullcontext()])
    with pytest.raises(SystemExit):
        audit.bring_up_to_date(store, Settings(), limits=lambda: next(turns, None) or sys.exit())
    assert runs_in_log(store) == ["a", "b"]


@pytest.mark.parametrize("parted_by", ["a batch", "a wait"])
def test_a_call_is_logged_once_if_a_run_that_inherits_it_ends_before_the_one_that_made_it(
    store, monkeypatch, parted_by
):
    store.add(events("inner", model(conversation()[1]), at=1_780_000_100), "app")
    check_all(store)
    store.add(gated(gate("approved"), tool(), run="outer"), "app")
    store.sort()
    if parted_by == "a batch":
        monkeypatch.setattr(updating, "_RUNS_AT_ONCE", 1)
    else:
        audit.bring_up_to_date(store, Settings(), patience=3600)
    audit.bring_up_to_date(store, Settings())
    assert runs_in_log(store) == ["outer"]
