import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from api.asking import TOKEN, Api, add, serving
from gating import gate, gated, tool
from secrets_made_up import email, key
from server.wire_level import upstream
from sheets import every_part
from stored_runs import ROWS, agent_events, as_json, cli, event
from support import URL, Agent, assistant, exchange, user

from unsilent.api import Project, stored
from unsilent.api.files import MAX_FILE_BYTES
from unsilent.model import Settings
from unsilent.report.views import first
from unsilent.server.upstreams import parse_upstreams
from unsilent.server.web import viewer
from unsilent.server.web.routes import ROUTES
from unsilent.store import open_store

AT = 1_780_000_020
LOSSY = agent_events("aaaa1111", at=AT, sent=ROWS[:10], user="mei", question="一共有多少订单？")
CLEAN = agent_events("bbbb2222", at=AT + 600, user="bob")
TRACE = json.dumps(Agent().ask("How many in all?").call("list_orders", ROWS, sent=ROWS[:10]).answer().otlp).encode()


def test_from_the_list_to_the_missing_records():
    with serving(LOSSY + CLEAN) as api:
        clean, lossy = api.get("runs")["runs"]
        assert (clean["severity"], lossy["severity"], lossy["title"]) == (None, "error", "一共有多少订单？")
        loss = api.get(f"runs/aaaa1111/losses/{lossy['problems'][0]['id']}")
        assert [record["label"] for record in loss["records"]["items"]] == [row["id"] for row in ROWS[10:]]
        assert api.get("runs/aaaa")["problems"][0]["signature"] == lossy["problems"][0]["signature"]
        assert api.get("runs/last")["id"] == "bbbb2222"
        assert api.get("runs/aaaa1111/brief")["markdown"].strip() == cli("brief", "aaaa1111").stdout.strip()
        assert '--- request ---\n{\n  "model": "test"' in api.get("runs/aaaa1111/steps/3/raw")["text"]


def test_filters_search_and_overviews():
    with serving(LOSSY + CLEAN) as api:
        for wanted in ("severity=error", "rule=records-dropped", "layer=orchestration", "user=mei", "text=订单"):
            assert api.ids(**dict([wanted.split("=")])) == ["aaaa1111"]
        assert api.ids(since=AT + 60, tool="list_orders", model="test", rule="") == ["bbbb2222"]
        assert (api.ids(text="ORD-1030"), api.ids(text="ORD-1030", deep=1)) == ([], ["bbbb2222", "aaaa1111"])
        assert api.ids(cursor=api.get("runs", limit=1)["cursor"]) == ["aaaa1111"]
        assert api.get("facets")["rule"] == [{"value": "records-dropped", "runs": 1}]
        assert [(c["run"], c["runs"], c["first_seen"]) for c in api.get("causes")["causes"]] == [
            ("aaaa1111", 1, AT + 4)
        ]
        buckets = api.get("trend")["buckets"]
        assert [(b["source_records"], b["request_records"]) for b in buckets] == [(30, 10), *[(0, 0)] * 9, (30, 30)]
        assert [(one["layer"], one["errors"]) for one in api.get("layers")["layers"] if one["errors"]] == [
            ("orchestration", 1)
        ]


def test_the_flow_has_each_declared_stage():
    def declared(kind, name, rows, at):
        return event(kind, name, "cccc", {"output": rows}, name=name, started=AT + at, ended=AT + at)

    line = exchange([user(f"{json.dumps(ROWS[:10])}\n\nHow many are there in all?")], assistant("10"))
    bodies = {"request": line["request"], "response": line["response"]}
    events = [declared("source", "orders", ROWS, 0), declared("stage", "sorted", ROWS[::-1], 1)]
    events += [declared("stage", "trimmed", ROWS[:10], 2)]
    events += [event("http", "call", "cccc", bodies, url=line["url"], status=200, started=AT + 3, ended=AT + 4)]
    with serving(events) as api:
        stages = api.get("runs/cccc")["flows"][0]["stages"]
    assert [(one["point"], one["stage"]["records"], one["stage"]["lost_here"]) for one in stages[:4]] == [
        ("source", 30, False),
        ("stage", 30, False),
        ("stage", 10, True),
        ("request", 10, False),
    ]


def test_an_empty_store_answers_every_list():
    with serving() as api:
        for route in ROUTES:
            if "{" not in route.path and route.path not in ("files", "session"):
                api.get(route.path)


def test_a_run_that_grows_is_seen_anew_and_one_that_is_removed_is_gone():
    with serving(LOSSY[:3]) as api:
        marker, tag = api.get("changed"), api.send("runs/aaaa1111").headers["ETag"]
        assert api.send("runs/aaaa1111", headers={"If-None-Match": tag}).status == 304
        add(api.store, LOSSY[3:])
        assert api.get("changed") != marker
        assert json.loads(api.send("runs/aaaa1111", headers={"If-None-Match": tag}).body)["severity"] == "error"
        api.store.remove(["aaaa1111"])
        assert api.refusal("runs/aaaa1111")[:2] == (404, "not_found")


def test_a_session_is_one_conversation():
    said = [user("你好"), assistant("请讲"), user("退款"), assistant("好的")]
    events = []
    for turn in (0, 1):
        line, run, at = exchange(said[: 2 * turn + 1], said[2 * turn + 1]), f"turn{turn}", AT + 10 * turn
        bodies = {"request": line["request"], "response": line["response"]}
        events.append(event("run", run, run, started=at, ended=at + 1, tags={"session": "s/1"}))
        events.append(event("http", f"{run}-1", run, bodies, url=line["url"], status=200, started=at, ended=at + 1))
    with serving(events) as api:
        runs = api.get("session", id="s/1")["runs"]
        assert [[turn["text"] for turn in run["turns"]] for run in runs] == [["你好", "请讲"], ["退款", "好的"]]


def test_the_audit_list_and_experiments():
    with serving(gated(gate("approved"), tool(), run="aaaa") + gated(gate("rejected"), tool(), run="bbbb")) as api:
        assert api.get("audit")["calls"]["total"] == 2
        assert [call["run"] for call in api.get("audit", violations=1)["calls"]["items"]] == ["bbbb"]
        id = api.store.add_sheet(every_part(), b"{}")
        assert [entry["id"] for entry in api.get("experiments")["experiments"]] == [id]
        found = api.get(f"experiments/{id}")
        kinds = [found["sheet"]["parts"][plot["part"]]["type"] for plot in found["plots"]]
        assert sorted(kinds) == ["columns", "curve", "grid", "shares"]


def test_an_export_is_masked_and_reads_back():
    with serving(agent_events("a/b{1}", sent=ROWS[:10], question=f"How many in all? {email()}")) as api:
        Path("run.jsonl").write_bytes(api.send("runs/a%2Fb%7B1%7D/export").body)
        assert email().encode() in api.send("runs/last/export", mask=0).body
        report = api.send("runs/last/report")
        assert report.headers["Content-Disposition"] == 'attachment; filename="run-last.html"'
        assert (b"10 of the 30 records" in report.body, email().encode() in report.body) == (True, False)
    assert email() not in Path("run.jsonl").read_text()
    assert as_json("check", "run.jsonl")["runs"][0]["findings"][0]["rule"] == "records-dropped"


def test_a_fix_is_recorded_as_learn_does_it():
    with serving(LOSSY) as api:
        signature = api.get("runs/aaaa1111")["problems"][0]["signature"]
        words = {"signature": signature, "cause": f"a slice; ask {email()}", "fix": "去掉切片"}
        assert api.get("runs/aaaa1111/fix", json.dumps(words).encode())["was_masked"]
        assert api.get("runs/aaaa1111")["problems"][0]["fix"]["fix"] == "去掉切片"
        assert api.get("causes")["causes"][0]["fix"]["fix"] == "去掉切片"
        for change, status in (({"signature": "x"}, 404), ({"fix": " "}, 400), ({"cause": 1}, 400)):
            assert api.refusal("runs/aaaa1111/fix", json.dumps(words | change).encode())[0] == status
    from_the_page = Path("unsilent-fixes.toml").read_text()
    Path("unsilent-fixes.toml").unlink()
    cli("learn", "--cause", words["cause"], "--fix", words["fix"])
    assert Path("unsilent-fixes.toml").read_text() == from_the_page


def test_where_writing_needs_a_token_a_reader_changes_nothing():
    with serving(LOSSY, token="a-token-that-writes") as api:
        assert (api.get("about")["can_learn"], api.get("about")["can_store"]) == (False, False)
        assert api.refusal("runs/aaaa1111/fix", b'{"signature": "", "cause": "a", "fix": "b"}')[0] == 403
        assert api.refusal("files", TRACE, store=1)[0] == 403
        assert api.get("files", TRACE)["runs"][0]["severity"] == "error"


def test_a_file_is_checked_and_stored_only_if_asked():
    with serving() as api:
        checked = api.get("files", TRACE, name="C:\\traces\\订单.json")
        [line] = checked["runs"]
        assert (checked["name"], checked["format"], api.ids()) == ("订单.json", "otlp", [])
        assert api.get(f"runs/{line['id']}/losses/{line['problems'][0]['id']}")["records"]["total"] == 20
        for _ in range(2):
            api.get("files", TRACE, store=1)
        assert len(api.ids()) == 1
        status, _, message = api.refusal("files", json.dumps({key(): 1}).encode(), name="notes.json")
        assert (status, message.startswith("notes.json: line 1: not a known"), key() in message) == (422, True, False)
        headers = (f"x-unsilent-token: {TOKEN}", f"Content-Length: {MAX_FILE_BYTES + 1}")
        assert api.server.call("/_api/v1/files", b"", *headers).status == 413


def test_a_read_only_store_takes_no_file(monkeypatch):
    with serving() as api:
        assert api.get("about")["can_store"]
        monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
        assert (api.get("about")["can_store"], api.refusal("files", TRACE, store=1)[0]) == (False, 403)


def test_a_project_sees_nothing_of_another():
    with serving(LOSSY) as api, open_store(Path(".unsilent"), Settings(), project="shop") as store:
        signature = api.get("runs/aaaa1111")["problems"][0]["signature"]
        api.get("runs/aaaa1111/fix", json.dumps({"signature": signature, "cause": "a", "fix": "b"}).encode())
        of_a_file = api.get("files", TRACE)["runs"][0]["id"]
        api.store.tokens.add("the-shop's-reading-token", "shop", "read")
        shop = Api(api.url, "the-shop's-reading-token")
        assert (shop.ids(), shop.refusal("runs/aaaa1111")[0], shop.refusal(f"runs/{of_a_file}")[0]) == ([], 404, 404)
        add(store, agent_events("aaaa1111", at=AT, sent=ROWS[:10], question="How many in all, at the shop?"))
        own = shop.get("runs/aaaa1111")
        assert (own["question"], own["problems"][0]["fix"]) == ("How many in all, at the shop?", None)
        assert (own["problems"][0]["signature"], shop.get("about")["can_learn"]) == (signature, False)


def test_refusals_name_the_cause():
    cases = [
        ("runs", {"limit": 0}, "`limit` must be from 1 to 500"),
        ("runs", {"since": "nan"}, "`since` must be seconds since the epoch"),
        ("runs", {"cursor": "x"}, "the cursor is not one that this store gave"),
        ("facets", {"token": "x"}, "this route has no parameter 'token'; it takes none"),
        ("session", {}, "this route needs `id`"),
        ("trend", {"since": 9, "until": 1}, "`since` is after `until`"),
        ("trend", {"seconds": 61}, "a bucket, and the offset from UTC, must be whole minutes"),
        ("runs/aaaa1111/text", {"at": "x"}, "`at` must be the `next` of one of this run's texts"),
    ]
    with serving(LOSSY) as api:
        for route, query, message in cases:
            assert api.refusal(route, **query) == (400, "bad_request", message)


def test_every_route_needs_the_token_and_no_reply_can_act():
    with serving(LOSSY) as api:
        for route in ROUTES:
            path = route.path.format(run="aaaa1111", id="x", finding="x", label="1")
            reply = Api(api.url, "wrong").send(path, b"{}" if route.method == "POST" else None)
            assert (reply.status, reply.headers["X-Content-Type-Options"]) == (401, "nosniff")
        assert api.send("runs").headers["Cache-Control"] == "no-store"
        page = Api(api.url, "").send("/", headers={"Accept": "text/html"})
        assert page.body.lower().startswith(b"<!doctype html>")
        assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
        assert api.server.call("/_ui/../offline.py", b"", method="GET").status == 404


@pytest.mark.parametrize(("name", "status"), [("", 200), ("a=", 302)])
def test_the_root_is_left_to_an_upstream_that_is_there(name, status):
    with upstream() as scripted, serving(upstreams=parse_upstreams([name + scripted.url])) as api:
        assert api.server.call("/", b"", "Accept: text/html", method="GET").status == status


def test_a_slow_run_is_checked_once_and_holds_up_no_list(monkeypatch):
    began, go, diagnose, calls = threading.Event(), threading.Event(), stored.diagnose, []

    def slowly(*arguments):
        calls.append(began.set())
        assert go.wait(60)
        diagnose(*arguments)

    monkeypatch.setattr(stored, "diagnose", slowly)
    with serving(LOSSY) as api, ThreadPoolExecutor(6) as pool:
        asked = [pool.submit(api.get, "runs/aaaa1111") for _ in range(6)]
        assert began.wait(60)
        assert api.ids() == ["aaaa1111"]
        go.set()
        assert ({one.result()["severity"] for one in asked}, len(calls)) == ({"error"}, 1)


def test_a_server_that_relays_reads_runs_in_another_process_and_outlives_it(monkeypatch):
    with serving(LOSSY) as api:
        expected = api.get("runs/aaaa1111/steps/3"), api.refusal("runs/aaaa1111/steps/99")
    monkeypatch.setattr(stored, "diagnose", lambda *_: 1 / 0)
    with upstream() as scripted, serving(upstreams=parse_upstreams([scripted.url])) as api:
        with monkeypatch.context() as dying:
            dying.setattr(viewer, "_PROGRAM", "import sys; sys.stdin.buffer.read(1)")
            status, code, message = api.refusal("runs/aaaa1111/steps/3")
        assert (status, code) == (500, "crashed") and "try again" in message
        assert (api.get("runs/aaaa1111/steps/3"), api.refusal("runs/aaaa1111/steps/99")) == expected
        [run] = api.get("files", TRACE)["runs"]
        assert api.get(f"runs/{run['id']}")["severity"] == "error"


def test_a_crash_is_an_error_in_json(monkeypatch):
    monkeypatch.setattr(stored, "diagnose", lambda *_: 1 / 0)
    with serving(LOSSY) as api:
        assert api.refusal("runs/aaaa1111")[:2] == (500, "crashed")


def test_a_long_run_opens_from_what_its_check_kept(monkeypatch):
    monkeypatch.setattr(first, "MIN_STEPS", 3)
    with serving(LOSSY) as api:
        problem = api.get("runs")["runs"][0]["problems"][0]
        words = {"signature": problem["signature"], "cause": "a slice", "fix": "none"}
        api.get("runs/aaaa1111/fix", json.dumps(words).encode())
        asked = [("", {}), ("/timeline", {"limit": 2}), (f"/losses/{problem['id']}", {"limit": 5})]
        asked += [(f"/steps/{step}", {}) for step in (2, 3)]
        asked += [("/timeline", {"around": 3, "limit": first.ROWS_AROUND, "show": show}) for show in ("tools", "all")]
        with monkeypatch.context() as unkept:
            unkept.setattr(Project, "_first_views", lambda *_: None)
            worked_out = [api.get(f"runs/aaaa1111{route}", **query) for route, query in asked]
        monkeypatch.setattr(Project, "_diagnosed", lambda *_: 1 / 0)
        for name in ("aaaa1111", "aaaa", "last"):
            assert [api.get(f"runs/{name}{route}", **query) for route, query in asked] == worked_out
        with pytest.raises(ZeroDivisionError):
            Project(api.store, Settings(rules={"records-dropped": "off"})).run_view("aaaa1111")
        api.store.add([event("log", "later", "aaaa1111", started=AT + 5)], "python app.py #1")
        assert api.refusal("runs/aaaa1111")[1] == "crashed"


def test_a_relayed_call_that_hangs_shows_in_the_run_view_until_it_ends(monkeypatch):
    sent, started = exchange([user("查一下订单")], assistant("好的")), time.time()
    head = {"lane": None, "url": URL, "method": "POST", "started": started}

    def shown():
        rules = [problem["finding"]["rule"] for problem in api.get("runs/r")["problems"]]
        return rules, [row["status"] for row in api.get("runs/r/timeline", show="all")["rows"]["items"]]

    with serving([event("http", "a", "r", {"request": sent["request"]}, **head)]) as api:
        assert shown() == ([], ["no response"])
        later = SimpleNamespace(time=lambda: time.time() + 400, monotonic=lambda: time.monotonic() + 400)
        for module in ("store.sqlite", "api.holding"):
            monkeypatch.setattr(f"unsilent.{module}.time", later)
        assert shown() == (["call-hanging"], ["no response"])
        add(api.store, [event("http", "a", "r", {"response": sent["response"]}, **head, status=200, ended=time.time())])
        assert shown()[0] == []
