"""The workers of `serve` run only while there is work."""

from contextlib import contextmanager

import pytest
from monitoring import check_all, lossy, monitor_settings, until

from unsilent import audit
from unsilent.model import Settings
from unsilent.monitor import on_call
from unsilent.monitor.plan import Plan
from unsilent.store import locate, open_store

START, KEEPER = "2 checkers, keeper on call", "0 checkers, keeper standing"


@pytest.fixture
def shifts(monkeypatch):
    monkeypatch.setattr(on_call, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(on_call, "IDLE_SECONDS", 0.05)
    return []


def on_call_for(folder, shifts, settings=None, **plan):
    @contextmanager
    def crew(plan, checkers):
        shifts.append(f"{checkers} checkers, keeper {plan.keeper}")
        yield
        shifts.append("stop")

    return on_call.on_call(Plan(location=locate(folder), settings=settings or Settings(), **plan), 2, crew)


def test_they_start_for_a_run_stay_until_it_is_audited_and_come_back_for_the_next(tmp_path, shifts):
    with open_store(tmp_path, Settings()) as store, on_call_for(tmp_path, shifts):
        store.add(lossy("first"), "app")
        until(lambda: shifts)
        check_all(store)
        lookout = on_call._Lookout(Plan(location=store.location, settings=Settings()))
        assert lookout.sees_work() and shifts == [START]
        lookout.close()
        audit.bring_up_to_date(store, Settings())
        until(lambda: len(shifts) == 2)
        store.add(lossy("second"), "app")
        until(lambda: len(shifts) == 3)
    assert shifts == [START, "stop"] * 2


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, []),
        ({"reported_origin": "serve"}, [START, "stop"]),
        ({"settings": monitor_settings(sample=0.5)}, [KEEPER, "stop"]),
    ],
)
def test_with_no_run_they_start_only_for_last_findings_or_a_standing_duty(tmp_path, shifts, given, expected):
    with on_call_for(tmp_path, shifts, **given):
        pass
    assert shifts == expected


def test_with_a_standing_duty_the_checkers_come_and_go_and_the_keeper_stays(tmp_path, shifts):
    settings = monitor_settings(sample=0.5)
    with open_store(tmp_path, settings) as store, on_call_for(tmp_path, shifts, settings):
        store.add(lossy("r"), "app")
        until(lambda: len(shifts) == 2)
        check_all(store)
        audit.bring_up_to_date(store, settings)
        until(lambda: len(shifts) > 2)
    assert shifts[:3] == [KEEPER, "2 checkers, keeper apart", "stop"] and shifts.count(KEEPER) == 1
