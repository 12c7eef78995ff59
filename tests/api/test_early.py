"""What is shown of a long run before all of it has been read."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import postgres
import pytest
from api.asking import add, serving
from page_scenes import failing, long_agent, trimmed, wired
from stored_runs import ROWS, agent_events, event
from support import Agent

from unsilent.api import Project
from unsilent.formats.otlp_events import otlp_events
from unsilent.model import RedactSpec, Settings
from unsilent.monitor.checking import check_due
from unsilent.report.views import first
from unsilent.report.views.outline import step_alone
from unsilent.server.web.questions import SLOW_THREADS
from unsilent.store import open_store, rows

AT = 1_780_000_020
LOSSY = agent_events("aaaa1111", at=AT, sent=ROWS[:10], question="一共有多少订单？")


@pytest.fixture(autouse=True)
def every_run_is_long_and_keeps_no_step(monkeypatch):
    monkeypatch.setattr(first, "MIN_STEPS", 1)
    monkeypatch.setattr(first, "_STEPS_BYTES", 0)


@pytest.fixture
def store(request, tmp_path):
    place = postgres.server().new_database() if getattr(request, "param", "") == "postgres" else tmp_path / "store"
    with open_store(place, Settings()) as opened:
        yield opened


def layered():
    """A framework's span around each of the client's, which has no content."""
    agent = long_agent(2)
    for outer in [span for span in agent.spans if span["name"] == "chat"]:
        bare = {"spanId": f"f{outer['spanId'][1:]}", "parentSpanId": outer["spanId"]}
        agent.spans.append(outer | bare | {"attributes": outer["attributes"][:1]})
    for span in agent.spans:
        span.setdefault("parentSpanId", f"{len(agent.spans) + 1:016x}")
    return otlp_events(agent.span("agent", "CHAIN", {}).otlp)


@pytest.mark.parametrize("store", ["sqlite", pytest.param("postgres", marks=pytest.mark.services)], indirect=True)
@pytest.mark.parametrize(
    ("events", "labels"),
    [
        (LOSSY, "1 2 3"),
        (LOSSY[::-1], "1 2 3"),
        (wired("r", long_agent(3), AT), "1 1.1 2 2.1 3.1 4"),
        (wired("r", trimmed(), AT), "1 3 4"),
        (failing("r", AT), "1 2 3 4"),
        (layered(), "1 2 3 4 5 6"),
    ],
    ids=["a loss", "stored out of order", "calls with no steps", "trimmed history", "a failure", "layers of spans"],
)
def test_a_step_read_alone_is_what_the_whole_run_gives(store, events, labels):
    add(store, events)
    project = Project(store, Settings())
    early = [project.early_step("last", label) for label in labels.split()]
    assert not any(one.is_final for one in early)
    assert [one.view for one in early] == [project.step("last", label) for label in labels.split()]
    assert project.early_step("last", "1").is_final


def test_only_the_step_and_its_neighbours_are_read(store, monkeypatch):
    add(store, wired("r", long_agent(20), AT))
    read, unpack = [], rows.unpack
    monkeypatch.setattr(rows, "unpack", lambda *row: read.append(unpack(*row)) or read[-1])
    step = Project(store, Settings()).early_step("r", "10.1").view
    assert [section.text.text for section in step.sections.items] == ["parcel: 9", "parcel 9 is in depot 63"]
    assert [one.head["id"] for one in read] == ["r-8", "r-9", "r-10"]


@pytest.mark.parametrize("label", ["0", "4", "01", "1.9", "-1", "²", "x", "9" * 5000])
def test_a_step_that_the_run_lacks_is_left_to_the_usual_route(store, label):
    add(store, LOSSY)
    assert Project(store, Settings()).early_step("aaaa1111", label).view is None


def test_a_step_that_another_one_masks_is_not_read_alone(store):
    """The pattern was added after the run was stored. It finds the code in step 1, and step 2 has it bare."""
    texts = ["door code: 7f3kq9xw2m", "opened with 7f3kq9xw2m", "done"]
    store.add([event("tool", f"t{n}", "r", {"output": text}, started=AT + n) for n, text in enumerate(texts)], "app")
    settings = Settings(redact=RedactSpec(patterns=(r"door code: (\w+)",)))
    check_due(store, settings, quiet=0)
    project = Project(store, settings)
    assert [project.early_step("r", label).view is None for label in "123"] == [True, True, False]
    assert "7f3kq9xw2m" not in repr(project.step("r", "2"))


@pytest.mark.parametrize("status", [{"code": 2, "message": "HTTP 500"}, {}], ids=["a retry", "two calls"])
def test_calls_in_one_layer_are_not_read_alone_as_each_would_get_its_reply(store, status):
    agent = Agent().ask("Which code opens the door?").answer("It is 7f3kq9xw2m.")
    [outer] = agent.spans
    for number, ending in enumerate([status, {}]):
        bare = {"spanId": f"f{number:015x}", "parentSpanId": outer["spanId"], "status": ending}
        agent.spans.append(outer | bare | {"attributes": outer["attributes"][:1]})
    add(store, otlp_events(agent.otlp))
    project = Project(store, Settings())
    assert [project.early_step("last", label).view for label in "12"] == [None, None]
    assert project.step("last", "1").reply is None


def test_what_needs_a_mask_is_not_shown_whatever_the_outline_says(store):
    store.add([event("tool", "t", "r", {"output": "7f3kq9xw2m"}, started=AT)], "app")
    settings = Settings(redact=RedactSpec(patterns=(r"7f3k\w+",)))
    check_due(store, Settings(), quiet=0)
    outline = first.read_first_views(store.listing.one("r").result.first_views).outline
    assert step_alone(outline, "1", partial(store.events_at, "r"), Settings())
    assert step_alone(outline, "1", partial(store.events_at, "r"), settings) is None


def test_a_run_that_has_grown_shows_its_earlier_problems_until_it_is_checked(store):
    add(store, LOSSY)
    project = Project(store, Settings())
    assert project.early_run("aaaa").view.severity == "error"
    store.add([event("log", "sooner", "aaaa1111", started=AT - 5)], "python app.py #1")
    early = project.early_run("aaaa")
    assert (early.view, early.line.steps, early.line.problems[0].rule) == (None, 4, "records-dropped")
    assert project.early_step("aaaa", "1").view is None
    assert project.run_view("aaaa") == project.early_run("aaaa").view


def test_a_short_run_and_a_file_are_given_in_full(monkeypatch):
    monkeypatch.setattr(first, "MIN_STEPS", 4)
    with serving(LOSSY) as api:
        [of_file] = api.get("files", json.dumps(long_agent(3).otlp).encode())["runs"]
        for run in ("runs/aaaa1111", f"runs/{of_file['id']}"):
            assert api.get(f"{run}/steps/2/early") == {"view": api.get(f"{run}/steps/2"), "is_final": True}
            assert api.get(f"{run}/early") == {"view": api.get(run), "line": None}
        assert api.refusal("runs/none/early")[:2] == (404, "not_found")


def test_early_views_do_not_wait_behind_those_that_read_the_run(monkeypatch):
    waiting, go, diagnosed = threading.Semaphore(0), threading.Event(), Project._diagnosed

    def slowly(*arguments):
        waiting.release()
        assert go.wait(120)
        return diagnosed(*arguments)

    monkeypatch.setattr(Project, "_diagnosed", slowly)
    with serving(LOSSY) as api, ThreadPoolExecutor(SLOW_THREADS) as pool:
        try:
            asked = [pool.submit(api.get, "runs/aaaa1111/steps/2") for _ in range(SLOW_THREADS)]
            assert all(waiting.acquire(timeout=60) for _ in asked)
            early = api.get("runs/aaaa1111/steps/2/early")
            assert api.get("runs/aaaa1111/early")["view"]["steps"] == 3
        finally:
            go.set()
        assert early == {"view": asked[0].result(60), "is_final": False}
