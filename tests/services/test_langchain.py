import json

import pytest
from staging import played, unrecorded

pytestmark = pytest.mark.services
PROGRAM = "with_langchain.py"
ROWS = json.dumps([{"id": number, "city": "杭州"} for number in range(3)], ensure_ascii=False)
CITY = '{"city": "杭州"}'
CHUNKS = [f"第{number}号门店的巡检记录" for number in range(50)]
TAGS = {"session": "7", "user": "ann"}


@pytest.fixture
def app():
    return played(PROGRAM)


def test_results_errors_warnings_and_signatures_are_the_same_without_the_recorder(app):
    assert (app.run.stdout, app.run.stderr) == unrecorded(PROGRAM)
    assert [name for name, result in app.results.items() if str(result).startswith("raised")] == [
        "tool_errors",
        "failing_node",
    ]
    [(is_the_programs_line, _)] = app.results["appearances"][0]
    assert is_the_programs_line


def test_recording_may_start_after_the_imports(app):
    assert played(PROGRAM, "-E").outline() == app.outline()


def test_a_tool_has_its_own_arguments_and_what_it_meant_for_the_model(app):
    assert app.table("tools", "name call_id input output error", "tool") == [
        ("rows", "call-rows", CITY, ROWS, None),
        ("lookup", "call-lookup", CITY, ROWS, None),
        ("summary", "call-summary", "{}", "3 rows", None),
        ("refuses", "call-refuses", "{}", "no such city", "ToolError"),
        ("commands", "call-commands", CITY, "saved", None),
    ]
    rows, lookup, *_ = app.steps("tools", "tool")
    assert (rows["site"], lookup["site"]) == ("@tool", "def _run(self, city: str):")
    assert rows["library"].startswith("langchain-core ")
    assert app.table("tools", "parent", "step") == [("rows",)]


def test_concurrent_tools_keep_their_own_steps(app):
    assert sorted(app.table("async_tools", "name output parent", "tool")) == [
        (name, ROWS, None) for name in ("async_rows", "lookup", "rows")
    ]
    assert sorted(app.table("async_tools", "parent", "step")) == [("async_rows",), ("rows",)]


def test_an_error_is_recorded_whether_or_not_it_was_handled(app):
    assert app.table("tool_errors", "error output") == [
        ("ToolException", "the index is down"),
        ("ValidationError", "Tool input validation error"),
        ("ToolException", None),
    ]
    assert app.table("cancelled_tool", "outcome error") == [("cancelled", None)]
    assert app.table("failing_node", "name error") == [("divide", "ZeroDivisionError")]


@pytest.mark.parametrize(("scene", "k"), [("retriever", 4), ("async_retriever", 3), ("direct_search", 5)])
def test_a_search_is_one_step_with_its_limit_and_total(app, scene, k):
    assert app.table(scene, "kind input documents top_k total limits") == [
        ("retrieval", "depots", app.results[scene], k, 9, [("k", k, "records")])
    ]


def test_a_filter_leaves_the_total_out_even_if_a_subclass_adds_it(app):
    assert app.table("filtered_searches", "top_k total") == [(3, None), (3, None)]


def test_a_retriever_that_changes_its_stores_result_is_a_step_around_it(app):
    steps = app.steps("own_retrievers")
    assert [(step["name"], step["parent"], len(step["documents"]), step.get("total")) for step in steps] == [
        ("Best", None, 6, 9),
        ("Best", None, 2, None),
        ("InMemoryVectorStore", "Best", 6, 9),
    ]


def test_retrievers_that_wrap_others_nest(app):
    outer, both, first, second, reranker = app.steps("wrapping_retrievers")
    assert [step["parent"] for step in (both, reranker, first, second)] == [outer["name"]] * 2 + [both["name"]] * 2
    assert (reranker["kind"], reranker["input"], reranker["limits"]) == ("rerank", "q", [("top_n", 2, "records")])
    assert reranker["candidates"] == both["documents"]
    assert reranker["documents"] == outer["documents"] == app.results["wrapping_retrievers"]
    assert first["site"] == outer["site"]  # not the line that started the event loop


@pytest.mark.parametrize("scene", ["nodes", "async_nodes"])
def test_a_node_has_its_update_without_the_conversation(app, scene):
    nodes = app.steps(scene, "node")
    assert [(node["name"], json.loads(node["output"])) for node in nodes] == [
        ("fetch", {"docs": CHUNKS}),
        ("shorten", {"docs": CHUNKS[:20]}),
        ("reply", {"answer": "20"}),
    ]
    assert "[:20]" in nodes[1]["site"]
    assert ("model", "reply", TAGS) in app.table(scene, "name parent tags")


def test_the_functional_api_has_nodes_too(app):
    nodes = app.steps("functional")
    assert [(node["name"], json.loads(node["output"])) for node in nodes] == [("flow", CHUNKS[:2]), ("load", CHUNKS)]


def test_a_stream_stays_lazy_and_keeps_its_tags_from_its_reader(app):
    assert app.table("early_break", "name parent tags") == [("fetch", None, TAGS), ("consumer", None, None)]
    reader = [row for row in app.table("async_nodes", "name parent tags") if row[0] == "consumer"]
    assert set(reader) == {("consumer", None, None)}


def test_the_programs_own_tag_wins(app):
    assert app.table("tagged", "tags", "node") == [({"user": "ann"},)] * 3


def test_an_interrupt_is_an_approval_and_no_error(app):
    assert app.table("approval", "kind input decision error parent") == [
        ("tool", '{"amount": 30}', None, None, None),
        ("approval", '{"amount": 30}', None, None, "refund"),
        ("tool", '{"amount": 30}', None, None, None),
        ("approval", '{"amount": 30}', '{"ok": true}', None, "refund"),
    ]
    assert app.table("breakpoint_before", "input tags", "approval") == [('{"nodes": ["reply"]}', TAGS)]
    assert app.table("jump_to_parent", "name error") == [("inner", None), ("jump", None)]


def test_a_prebuilt_agent_has_no_steps_for_its_own_nodes(app):
    assert app.table("human_in_the_loop", "kind decision tags") == [
        ("approval", None, TAGS),
        ("approval", '{"decisions": [{"type": "approve"}]}', TAGS),
        ("tool", None, TAGS),
        ("step", None, TAGS),
    ]


def test_a_limit_is_reported_only_when_it_cuts(app):
    def limits(scene):
        return [limit for step in app.steps(scene) for limit in step["limits"]]

    assert limits("trimming") == [
        ("trim_messages(max_tokens=)", 5, "messages"),
        ("trim_messages(max_tokens=)", 20, "tokens"),
    ]
    assert [limit[1:] for limit in limits("window_memory")] == [(2, "messages")]
    assert limits("middleware") == [
        ("ClearToolUsesEdit(trigger=)", 1, "tokens"),
        ("ClearToolUsesEdit(keep=)", 2, "messages"),
        ("SummarizationMiddleware(trigger=)", 7, "messages"),
        ("SummarizationMiddleware(keep=)", 2, "messages"),
        ("SummarizationMiddleware(trim_tokens_to_summarize=)", 30, "tokens"),
    ]
    assert limits("deep_agent") == [
        ("read_file(limit=)", 100, "lines"),
        ("FilesystemMiddleware(tool_token_limit_before_evict=)", 20_000, "tokens"),
    ]


def test_a_result_is_recorded_before_middleware_cuts_it(app):
    assert app.steps("deep_agent", "tool")[1]["output"] == "a line\n" * 15_000
    assert max(app.results["deep_agent"]) < 2000


def test_rows_are_recorded_before_their_cells_are_cut(app):
    assert app.table("sql", "parent output limits", "source") == [
        (
            "sql_db_query",
            '[{"body": "a long report on a depot"}]',
            [("SQLDatabase(max_string_length=)", 10, "characters")],
        )
    ]


def test_the_nodes_of_one_invocation_share_a_group(app):
    [[one], [other]] = [{node["group"] for node in app.steps(scene, "node")} for scene in ("nodes", "async_nodes")]
    assert one != other
