"""From a stored run to a scripted receiver."""

import json
import os
import signal
import sys
import threading
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import postgres
import pytest
import tomlkit
from monitoring import check_all, children_of, lossy, started, until
from receivers import HANG, KEY, PATHS, SECRETS
from secrets_made_up import key, mobile
from stored_runs import agent_events, as_json, cli, the_store
from support import Agent, orders

from unsilent.config import ConfigError, load_settings, settings_from
from unsilent.monitor.alerts import answers, composing, deliver, delivering
from unsilent.monitor.plan import Plan
from unsilent.store import open_store


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for name in ("POLL_SECONDS", "FIRST_RETRY_SECONDS", "EXPIRY_SECONDS", "LAST_WAIT_SECONDS"):
        monkeypatch.setattr(delivering, name, 0.02)
    for kind in PATHS:
        monkeypatch.setitem(answers.GAP_SECONDS, kind, 0.0)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.services)])
def place(request, tmp_path):
    return tmp_path / "s" if request.param == "sqlite" else postgres.server().new_database()


def configure(*receivers, monitor=None, **alerts):
    table = {"link_base": "https://u.example/", "receivers": {one["kind"]: one for one in receivers}, **alerts}
    Path("unsilent.toml").write_text(tomlkit.dumps({"alerts": table, "monitor": monitor or {}}), "utf-8")
    return load_settings()


def lose(store, settings, *runs, **options):
    for run in runs:
        store.add(lossy(run, **options), run)
        check_all(store, settings)


@contextmanager
def delivery(store, settings, workers=1):
    stopping, notices = threading.Event(), []
    arguments = Plan(location=store.location, settings=settings), stopping, notices.append
    threads = [threading.Thread(target=deliver, args=arguments) for _ in range(workers)]
    for thread in threads:
        thread.start()
    try:
        yield notices
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def count(store, state):
    return sum(number for (_, its), number in store.outbox.counts().items() if its == state)


def test_one_alert_for_a_cause_and_the_next_counts_those_held_back(chat, place):
    settings = configure(*map(chat.receiver, PATHS))
    with open_store(place, settings) as store, delivery(store, settings, workers=2) as notices:
        store.add(agent_events("sound"), "app")
        lose(store, settings, "first", "second", "third")
        until(lambda: count(store, "sent") == 5)
        with store.database.writing():
            store.database.execute("UPDATE cooling SET until = 0 WHERE signature != ''")
        lose(store, settings, "fourth")
        until(lambda: count(store, "sent") == 10)
    for kind in PATHS:
        first, fourth = chat.requests[kind]
        assert "the model saw 10 of the 30 records from list_orders" in first.text and "Held back" not in first.text
        assert "https://u.example/_ui/#/runs/first" in first.text and "Asked: How many orders" in fourth.text
        assert "since the last alert: 2 more runs" in fourth.text or fourth.json["data"]["held_back"] == 2
    assert notices == []


def test_personal_data_and_credentials_are_masked_and_no_address_is_stored(chat):
    settings = configure(chat.receiver("wecom"), chat.receiver("webhook", brief=False))
    chat.script["wecom"].append((500, f"no route for {KEY}", {}))
    with the_store() as store:
        lose(store, settings, "run", question=f"我是 wang.li@corp-mail.cn，电话 {mobile()}，{key()} 有多少订单？")
        queued = b"".join(one.body for one in store.outbox.latest("waiting")).decode()
        with delivery(store, settings) as notices:
            until(lambda: count(store, "sent") == 2)
    (chatted,), (hooked,) = chat.shown["wecom"], chat.shown["webhook"]
    assert "有多少订单" in chatted.text and "有多少订单" in queued
    assert not any(word in chatted.text + queued for word in ("corp-mail", mobile(), key()[-12:]))
    assert hooked.json["data"]["title"] == "unsilent error[records-dropped]: 10 of 30 records arrived"
    assert "list_orders" not in hooked.body.decode() and "订单" not in hooked.body.decode()
    kept = b"".join(path.read_bytes() for path in Path(".unsilent").rglob("*") if path.is_file())
    told = f"{notices} {settings!r} {cli('alerts').output}"
    assert not any(word.encode() in kept or word in told for word in (KEY, SECRETS["webhook"]))


@pytest.mark.parametrize(
    ("wanted", "grade", "is_queued"),
    [
        ({}, "warning", False),
        ({"severity": "warning"}, "warning", True),
        ({"severity": "warning"}, "note", False),
        ({"rules": ["records-dropped"], "projects": ["other", "shop-*"]}, "error", True),
        ({"rules": ["window-cut"]}, "error", False),
        ({"except_rules": ["records-dropped"]}, "error", False),
        ({"projects": ["shop"]}, "error", False),
    ],
)
def test_a_receiver_gets_what_it_asked_for(chat, wanted, grade, is_queued):
    table = {"rules": {"records-dropped": grade}, "alerts": {"receivers": {"团队": chat.receiver("slack", **wanted)}}}
    with open_store(Path("s"), settings := settings_from(table, "test"), project="shop-eu") as store:
        lose(store, settings, "run")
        assert count(store, "waiting") == is_queued


def test_each_cause_of_a_run_gets_its_own_brief(chat):
    agent = Agent().ask("How many orders and refunds are there?").call("list_orders", orders(30), sent=orders(10))
    agent.call("list_refunds", orders(20, 500), sent=orders(5, 500)).answer()
    Path("trace.json").write_text(json.dumps(agent.otlp))
    settings = configure(chat.receiver("webhook", severity="warning"))
    cli("import", "trace.json")
    with the_store() as store, delivery(store, settings):
        check_all(store, settings)
        until(lambda: count(store, "sent") == 2)
    told = sorted((one.json["data"] for one in chat.shown["webhook"]), key=lambda data: data["records_before"])
    for data, (tool, step) in zip(told, [("list_refunds", 4), ("list_orders", 2)], strict=True):
        assert data["message"].endswith(tool) and f"Key call: step {step}, {tool}" in data["brief"]


def test_no_brief_is_written_for_what_is_held_back_and_a_crash_in_it_loses_no_alert(chat, monkeypatch):
    calls = []
    monkeypatch.setattr(composing, "brief_of", lambda *arguments: calls.append(arguments) or 1 / 0)
    with the_store() as store:
        lose(store, configure(chat.receiver("slack")), "first", "second")
        (alert,) = store.outbox.latest("waiting")
    assert len(calls) == 1 and b"The brief could not be written" in alert.body


def test_a_failure_is_retried_under_the_same_id_and_retry_after_holds_the_whole_receiver(chat, place):
    settings = configure(chat.receiver("webhook", cool_down_seconds=0))
    chat.script["webhook"] += [(429, "", {"Retry-After": "1"}), (500, "", {})]
    with open_store(place, settings) as store:
        lose(store, settings, "first", "second")
        with delivery(store, settings, workers=2) as notices:
            until(lambda: count(store, "sent") == 2)
    requests = chat.requests["webhook"]
    assert len(requests) == 4 and requests[1].at - requests[0].at >= 0.99
    assert len({(request.headers["webhook-id"], request.body) for request in requests}) == 2
    assert "an alert for webhook will be tried again: HTTP 500" in notices


def test_the_wait_doubles_up_to_a_quarter_of_an_hour(monkeypatch):
    monkeypatch.setattr(delivering, "FIRST_RETRY_SECONDS", 5.0)
    for tries, most in ((1, 5), (2, 10), (5, 80), (9, 900), (5000, 900)):
        assert 0.8 * most <= delivering.back_off(tries) <= most


def test_all_workers_and_projects_share_a_receiver_s_pace(chat, place, monkeypatch):
    monkeypatch.setitem(answers.GAP_SECONDS, "wecom", 0.2)
    settings = configure(chat.receiver("wecom", cool_down_seconds=0))
    for project in ("default", "shop"):
        with open_store(place, settings, project=project) as store:
            lose(store, settings, "first", "second")
    with delivery(store, settings, workers=3):
        until(lambda: len(chat.shown["wecom"]) == 4)
    times = [request.at for request in chat.requests["wecom"]]
    assert len(times) == 4 and all(later - earlier >= 0.19 for earlier, later in pairwise(times))


def test_a_receiver_that_hangs_holds_up_no_other(chat):
    settings = configure(
        *(chat.receiver(kind, cool_down_seconds=0, timeout_seconds=120) for kind in ("slack", "wecom"))
    )
    release = threading.Event()
    chat.script["slack"].append(release)
    with the_store() as store, delivery(store, settings):
        lose(store, settings, "first", "second", "third")
        until(lambda: len(chat.shown["wecom"]) == 3 and chat.requests["slack"])
        assert not chat.shown["slack"]
        release.set()
        until(lambda: count(store, "sent") == 6)


def test_giving_up_is_counted_shown_and_ends_the_cool_down(chat):
    settings = configure(chat.receiver("feishu"))
    chat.script["feishu"].append((200, {"code": 19024, "msg": "Key Words Not Found"}, {}))
    with the_store() as store, delivery(store, settings) as notices:
        lose(store, settings, "first")
        until(lambda: count(store, "given up"))
        lose(store, settings, "second", "third")
        until(lambda: count(store, "sent"))
    assert "1 more run with this cause" in chat.shown["feishu"][0].text
    assert notices[0].startswith("an alert for feishu was given up: code 19024: the robot wants a keyword")
    tally = {"name": "feishu", "kind": "feishu", "sent": 1, "waiting": 0, "given_up": 1, "held_back": 1}
    assert as_json("alerts")["receivers"] == [tally]
    shown = cli("alerts", "--state", "given-up").stdout
    assert "given up  first  records-dropped  code 19024" in shown and "second" not in shown


def test_without_its_variable_an_alert_waits_and_in_the_end_is_given_up(chat, place, monkeypatch):
    receiver = {"kind": "slack", "url_env": "TEAM_HOOK"}
    settings = configure(receiver)
    with open_store(place, settings) as store:
        lose(store, settings, "first")
        assert "Only a running `unsilent serve`" in cli("alerts", "--store", place).stdout
        with delivery(store, configure(receiver, give_up_hours=1e-9)) as notices:
            until(lambda: count(store, "given up"))
        assert notices[0].endswith("will wait: TEAM_HOOK is not set") and "not delivered within" in notices[1]
        monkeypatch.setenv("TEAM_HOOK", f" {chat.receiver('slack')['url']}\r\n")
        lose(store, settings, "second")
        with delivery(store, settings):
            until(lambda: count(store, "sent"))


@pytest.mark.services
@pytest.mark.skipif(sys.platform != "linux", reason="processes are looked up in /proc")
def test_an_alert_outlives_kill_9_in_the_middle_of_its_request(chat):
    configure(chat.receiver("webhook", timeout_seconds=2), monitor={"quiet_seconds": 0})
    chat.script["webhook"] += [HANG] * 100
    with the_store() as store:
        store.add(lossy("first"), "app")
        with started("worker") as worker:
            until(lambda: chat.requests["webhook"])
            children = children_of(worker, "keeper") + children_of(worker, "checker")
            worker.send_signal(signal.SIGSTOP)  # it must replace none, and none must end for want of it
            for pid in (*children, worker.pid):
                os.kill(pid, signal.SIGKILL)
        chat.script["webhook"].clear()
        assert children and count(store, "waiting") == 1
        with started("worker") as worker:
            until(lambda: count(store, "sent"))
            worker.terminate()
            worker.wait(60)
    assert len({request.headers["webhook-id"] for request in chat.requests["webhook"]}) == 1
    assert chat.shown["webhook"][-1].json["data"]["run"] == "first"


def test_the_test_message_and_a_new_secret(chat):
    assert "no receiver is configured" in cli("alerts").stdout and cli("alerts", "test").exit_code == 2
    configure(chat.receiver("dingtalk", prefix="告警"), chat.receiver("webhook", secret=cli("alerts", "secret").stdout))
    done = cli("alerts", "test")
    assert (done.exit_code, done.stdout) == (1, "dingtalk: sent\nwebhook: FAILED: HTTP 401\n")
    assert chat.shown["dingtalk"][0].text.startswith("告警 unsilent test: alerts for dingtalk arrive here\n")
    assert as_json("alerts", "test", "dingtalk")["tests"] == [{"receiver": "dingtalk", "sent": True, "problem": ""}]
    assert "did you mean 'dingtalk'" in cli("alerts", "test", "dingtak").stderr
    assert not Path(".unsilent").exists()


URL = f"https://chat.example/{KEY}"


@pytest.mark.parametrize(
    ("receiver", "complaint"),
    [
        (URL, "must be a table whose kind is one of"),
        ({"kind": "teams", "url": URL}, "webhook, slack, feishu, dingtalk, wecom"),
        ({"kind": "slack"}, "give either url, or url_env"),
        ({"kind": "slack", "url_env": URL}, "url_env must be the name of a variable"),
        ({"kind": "slack", "url": KEY}, "url is not an http"),
        ({"kind": "slack", "url": f"https://x:{KEY}/"}, "url is not an http"),
        ({"kind": "slack", "url": URL, "secret": KEY}, "takes no secret"),
        ({"kind": "slack", "url": URL, "rules": ["records-droped"]}, "did you mean 'records-dropped'"),
        ({"kind": "slack", "url": URL, "cooldown_seconds": 5}, "did you mean 'cool_down_seconds'"),
        ({"kind": "webhook", "url": URL}, "a webhook is signed"),
        ({"kind": "webhook", "url": URL, "secret": KEY}, "24 to 64 bytes"),
    ],
)
def test_a_bad_receiver_is_refused_without_quoting_it(receiver, complaint):
    with pytest.raises(ConfigError, match=complaint) as raised:
        settings_from({"alerts": {"receivers": {"team": receiver}}}, "test")
    assert "alerts.receivers.team" in str(raised.value) and KEY not in str(raised.value)


@pytest.mark.parametrize("base", [f"http://h/_ui/#token={KEY}", f"http://h/?token={KEY}", f"http://u:{KEY}@h", "h"])
def test_a_link_can_carry_no_token(base):
    with pytest.raises(ConfigError, match="with no token") as raised:
        settings_from({"alerts": {"link_base": base}}, "test")
    assert KEY not in str(raised.value)


def test_an_error_gets_through_the_cool_down_of_a_warning_once(chat, place):
    receivers = {"receivers": {"team": chat.receiver("slack", severity="warning")}}
    with open_store(place, settings_from({}, "test")) as store:
        for run, grade in enumerate(["warning", "warning", "error", "error", "warning"]):
            lose(store, settings_from({"rules": {"records-dropped": grade}, "alerts": receivers}, "test"), f"r{run}")
        queued = sorted(store.outbox.latest("waiting"), key=lambda one: one.run)
        assert [(one.run, one.suppressed, b"Asked" in one.body) for one in queued] == [("r0", 0, True), ("r2", 1, True)]
        assert count(store, "suppressed") == 2
