"""The hooks of the OpenAI Agents SDK, Pydantic AI, smolagents and MCP clients, on the real libraries."""

import json
import os
import subprocess

import pytest
from frameworks import PROGRAMS, frameworks_environment, frameworks_python, scripted_model
from probing import probed

from unsilent.formats.events import read_events

pytestmark = pytest.mark.services

FOLDER = PROGRAMS / "agent_tools"
ROWS = [{"id": f"订单-{i}", "amount": i} for i in range(40)]
STREAMED = {"steps": [{"tool": "streamed"}, {"text": "done"}]}


class App:
    """One program, run with the probe and without."""

    def __init__(self, name, scratch, script=STREAMED, **env):
        self.name, command = name, [str(frameworks_python()), name]
        with scripted_model(script, scratch) as url:
            self.recorded = probed(FOLDER, command=command, env={**frameworks_environment(url), **env})
        with scripted_model(script, scratch) as url:
            plain = {**os.environ, **frameworks_environment(url), **env}
            self.plain = subprocess.run(command, cwd=FOLDER, env=plain, capture_output=True, text=True, timeout=120)
        assert self.recorded.status == 0, self.recorded.stderr

    def named(self, name, kind="tool"):
        return [step for step in self.recorded.steps(kind) if step["name"] == name]

    def one(self, name, kind="tool"):
        [step] = self.named(name, kind)
        return step

    def line(self, text, offset=0):
        [number] = [n for n, line in enumerate((FOLDER / self.name).read_text("utf-8").split("\n"), 1) if text in line]
        return f"{self.name}:{number + offset}"


@pytest.fixture(scope="module")
def agents(tmp_path_factory):
    return App("openai_agents_app.py", tmp_path_factory.mktemp("wire"))


@pytest.fixture(scope="module")
def pydantic(tmp_path_factory):
    return App("pydantic_ai_app.py", tmp_path_factory.mktemp("wire"))


@pytest.fixture(scope="module")
def smol(tmp_path_factory):
    return App("smolagents_app.py", tmp_path_factory.mktemp("wire"))


@pytest.fixture(scope="module")
def mcp(tmp_path_factory):
    calls = [{"tool": "shop_orders", "args": {"city": "成都"}}, {"tool": "orders", "args": {"city": "西安"}}]
    script = {"steps": [*calls, {"text": "done"}]}
    command = [frameworks_python(), FOLDER / "mcp_server.py", "http"]
    with subprocess.Popen(command, env={**os.environ, **frameworks_environment()}, stdout=subprocess.PIPE) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
            return App("mcp_app.py", tmp_path_factory.mktemp("wire"), script, MCP_URL=url)
        finally:
            server.kill()


@pytest.fixture
def app(request):
    return request.getfixturevalue(request.param)


def on(*names):
    return pytest.mark.parametrize("app", names, indirect=True)


def error_of(step):
    return step["error"]["type"], step["error"]["message"]


@on("agents", "pydantic", "smol", "mcp")
def test_the_program_does_the_same_without_the_probe(app):
    assert app.recorded.json()
    assert (app.recorded.stdout, app.recorded.stderr, 0) == (app.plain.stdout, app.plain.stderr, app.plain.returncode)
    assert all("ended" in step for step in app.recorded.steps("tool"))


@pytest.mark.parametrize(
    ("app", "library", "decorators"),
    [("agents", "openai-agents 0.", 1), ("pydantic", "pydantic-ai-slim 2.", 0)],
    indirect=["app"],
)
def test_a_result_is_whole_although_a_hook_cuts_it_in_place(app, library, decorators):
    step = app.one("orders")
    assert json.loads(step["output"]) == ROWS
    assert "订单-2'" in str(app.recorded.json()).replace("\\", "")
    assert "订单-3'" not in str(app.recorded.json()[:4]).replace("\\", "")
    assert (json.loads(step["input"]), step["call_id"]) == ({"city": "北京"}, "c-orders")
    assert step["site"] == app.line("def orders", -decorators)
    assert step["library"].startswith(library)
    assert "parent" not in step


@on("agents", "pydantic")
def test_a_streamed_run(app):
    step = app.one("streamed")
    assert json.loads(step["output"]) == ROWS
    assert step["call_id"].startswith("call_")


@on("agents", "pydantic", "smol")
def test_the_tools_of_an_agent_used_as_a_tool_nest(app):
    assert app.one("inner")["parent"] == app.one("helper")["id"]
    assert app.one("inner")["output"] == "from inside"
    assert app.one("helper")["output"] != "from inside"


@on("agents", "pydantic")
def test_an_exception_that_ends_the_run_and_a_cancelled_call(app):
    assert error_of(app.one("fatal")) == ("OSError", "disk")
    assert app.one("endless")["outcome"] == "cancelled"
    assert "error" not in app.one("endless")


@on("agents", "smol")
def test_an_exception_that_becomes_a_message(app):
    step = app.named("broken")[0]
    assert error_of(step) == ("KeyError", "'no such table'")
    assert app.name in step["error"]["traceback"]
    assert "output" not in step


def test_agents_timeouts_and_wrong_arguments(agents):
    assert agents.one("slow")["error"]["type"] == "ToolTimeoutError"
    assert agents.one("typed")["error"]["type"] == "ModelBehaviorError"


def test_agents_content_parts_are_their_text_but_rows_stay_rows(agents):
    assert agents.one("chart")["output"] == "one\ntwo"
    assert json.loads(agents.one("notes")["output"]) == [{"type": "text", "text": "a note", "author": "李"}]


@on("agents", "pydantic")
def test_a_call_that_was_approved(app):
    asked, decided = app.named("refund", "approval")
    assert (json.loads(asked["input"]), asked["call_id"], asked.get("decision")) == ({"amount": 5}, "c-refund", None)
    assert decided["decision"] == "approved"
    assert app.one("refund")["output"] == "refunded"


def test_agents_sessions(agents):
    sessions = {name: agents.one(name).get("tags") for name in ("orders", "inner", "listing", "streamed", "fatal")}
    assert sessions == {
        "orders": {"session": "g-1"},
        "inner": {"session": "g-1"},
        "listing": {"session": "s-1"},
        "streamed": {"session": "s-2"},
        "fatal": None,
    }


def test_agents_limits_are_given_only_when_they_cut(agents):
    trimmer, window = agents.one("ToolOutputTrimmer", "step"), agents.one("SessionSettings", "step")
    assert [(limit["value"], limit["unit"]) for limit in trimmer["limits"]] == [
        (300, "characters"),
        (200, "characters"),
    ]
    assert window["limits"] == [{"setting": "SessionSettings(limit=)", "value": 2, "unit": "messages"}]
    assert (trimmer["site"], window["site"]) == (agents.line("# trimmed"), agents.line("config=windowed"))


def test_pydantic_result_is_whole_although_a_toolset_cuts_it(pydantic):
    step = pydantic.one("shop_stock")
    assert (json.loads(step["output"]), step["site"]) == (ROWS, pydantic.line("def stock"))
    assert not pydantic.named("stock")


def test_pydantic_retries_and_wrong_arguments(pydantic):
    assert error_of(pydantic.one("retry")) == ("ModelRetry", "give a city")
    assert pydantic.one("typed")["error"]["type"] == "ValidationError"


def test_pydantic_metadata_media_and_answers_are_no_records(pydantic):
    assert pydantic.one("wrapped")["output"] == "one\ntwo"
    assert json.loads(pydantic.one("gallery")["output"]) == ["photos"]
    assert not pydantic.named("final_result")


def test_pydantic_tool_that_asks_for_approval_has_not_failed(pydantic):
    asked, decided = pydantic.named("transfer", "approval")
    assert "error" not in asked
    assert decided["decision"] == "rejected"
    assert not pydantic.named("transfer")


def test_pydantic_conversations(pydantic):
    assert {name: pydantic.one(name).get("tags") for name in ("orders", "fatal", "streamed", "refund")} == {
        "orders": {"session": "talk-1", "user": "u-7"},
        "fatal": {"session": "talk-2"},
        "streamed": {"session": "talk-3"},
        "refund": None,
    }


def test_pydantic_history_processor_is_named_only_when_it_cuts(pydantic):
    assert pydantic.one("ProcessHistory", "step")["site"] == pydantic.line("def keep_last")


def test_smolagents_tool_calling_agent(smol):
    step = smol.one("stock")
    assert [row["id"] for row in json.loads(step["output"])] == ["订单-0", "订单-1"]
    assert (step["call_id"], step["site"]) == ("c-stock", smol.line("return ROWS[:2]", -1))
    assert smol.one("chart")["output"] == ""
    assert smol.one("missing")["error"]["type"] == "AgentToolExecutionError"
    assert not smol.named("final_answer")


def test_smolagents_code_agent(smol):
    step = smol.one("orders")
    assert len(json.loads(step["output"])) == 40
    assert (json.loads(step["input"]), step["site"]) == ({"city": "北京"}, smol.line("def orders", -1))
    assert step["library"].startswith("smolagents 1.")
    assert [step["limits"] for step in smol.named("truncate_content", "step")] == [
        [{"setting": "CodeAgent(max_print_outputs_length=)", "value": 2000, "unit": "characters"}],
        [{"setting": "truncate_content(max_length=)", "value": 20000, "unit": "characters"}],
    ]


def calls_for(mcp, city):
    return [step for step in mcp.recorded.steps("tool") if city in step["input"]]


@pytest.mark.parametrize("city", ["北京", "上海"], ids=["session over stdio", "client over http"])
def test_mcp_gives_every_block_in_one_step(mcp, city):
    [step] = calls_for(mcp, city)
    assert (step["name"], step["output"]) == ("orders", f"{city}-1\n{city}-2\n{city}-3")
    assert step["library"].startswith("mcp 2.")


def test_mcp_structured_results_and_errors(mcp):
    assert calls_for(mcp, "北京")[0]["site"] == mcp.line("# over stdio")
    assert json.loads(mcp.one("totals")["output"]) == {"total": 3}
    assert error_of(mcp.one("refused")) == ("isError", "no such table")
    assert mcp.one("endless")["error"]["type"] == "RequestTimeoutError"


@pytest.mark.parametrize(("city", "name"), [("成都", "shop_orders"), ("西安", "orders")])
def test_mcp_call_nests_in_the_frameworks_with_its_name(mcp, city, name):
    outer, inner = calls_for(mcp, city)
    assert (outer["name"], inner["name"], inner["parent"]) == (name, name, outer["id"])
    assert inner["output"] == f"{city}-1\n{city}-2\n{city}-3"


def test_mcp_over_http_is_read_as_one_step(mcp):
    steps, _ = read_events(mcp.recorded.events)
    assert [step.output for step in steps if "上海" in (step.input or "")] == ["上海-1\n上海-2\n上海-3"]


def test_a_package_of_the_users_that_is_called_agents(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "__init__.py").write_text("from .run import AgentRunner")
    (tmp_path / "agents" / "run.py").write_text("class AgentRunner:\n    def run(self):\n        return 7")
    assert probed(tmp_path, "import agents\nprint(agents.AgentRunner().run())").stdout == "7\n"
