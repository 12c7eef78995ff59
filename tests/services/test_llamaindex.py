import json

import pytest
from staging import played, unrecorded

pytestmark = pytest.mark.services
PROGRAM = "with_llamaindex.py"
ROWS = json.dumps([{"id": number, "city": "杭州"} for number in range(3)], ensure_ascii=False)
CITY = '{"city": "杭州"}'


@pytest.fixture
def app():
    return played(PROGRAM)


def test_results_errors_and_the_librarys_own_spans_are_the_same_without_the_recorder(app):
    assert (app.run.stdout, app.run.stderr) == unrecorded(PROGRAM)
    assert [name for name, result in app.results.items() if str(result).startswith("raised")] == ["tool_error"]
    assert "First.retrieve" in app.results["own_spans"]


def test_recording_may_start_after_the_imports(app):
    assert played(PROGRAM, "-E").outline() == app.outline()


def test_a_tool_has_what_it_meant_for_the_model(app):
    assert app.table("tools", "name input output", "tool") == [
        ("rows", CITY, ROWS),
        ("ask", "depots", "text text"),
        ("engine", "depots", "text text"),
    ]
    assert app.table("tools", "parent", "step", "retrieval") == [("rows",), ("ask",), ("engine",)]
    assert app.steps("tools")[0]["site"].startswith("def rows(")
    assert app.table("tool_with_callback", "input output", "tool") == [(CITY, ROWS)]
    assert app.table("tool_error", "error") == [("LookupError",)]


def test_an_agents_tool_has_the_id_of_its_call(app):
    assert app.table("agents", "call_id input output", "tool") == [("call-1", CITY, ROWS)] * 2
    assert app.table("agents", "parent", "step") == [("rows",)] * 2


def test_waiting_for_a_person_is_an_approval_and_no_error(app):
    assert app.table("approval", "kind input output error") == [
        ("tool", '{"amount": 30}', None, None),
        ("approval", '{"prefix": "refund 30?"}', None, None),
        ("tool", '{"amount": 30}', "yes", None),
    ]


@pytest.mark.parametrize(("scene", "k"), [("retriever", 2), ("async_retriever", 3)])
def test_a_search_is_one_step_with_its_limit_and_total(app, scene, k):
    assert app.table(scene, "kind input documents top_k total limits") == [
        ("retrieval", "depots", app.results[scene], k, 9, [("similarity_top_k", k, "records")])
    ]


def test_a_restricted_search_has_no_total_or_that_of_its_part(app):
    assert app.table("restricted", "top_k total") == [(2, None), (2, 3)]


def test_retrievers_that_wrap_others_nest(app):
    assert app.table("wrapping_retrievers", "name parent top_k total") == [
        ("QueryFusionRetriever", None, 1, None),
        ("VectorIndexRetriever", "QueryFusionRetriever", 2, 9),
        ("First", "QueryFusionRetriever", None, None),
        ("VectorIndexRetriever", "First", 2, 9),
    ]


def test_candidates_are_copied_before_a_postprocessor_cuts_them_in_place(app):
    steps = app.steps("postprocessor", "rerank")
    assert [(len(step["candidates"]), step["documents"], step["limits"]) for step in steps] == [
        (5, kept, [("top_n", 2, "records")]) for kept in app.results["postprocessor"]
    ]


@pytest.mark.parametrize(
    ("scene", "setting", "value"),
    [
        ("chat_buffer", "ChatMemoryBuffer(token_limit=)", 30),
        ("memory", "Memory(token_limit=)", 100),
        ("window", "the LLM's context_window", 3900),
    ],
)
def test_a_limit_is_reported_only_when_it_cuts(app, scene, setting, value):
    assert app.table(scene, "limits", "step") == [([(setting, value, "tokens")],)]


def test_rows_are_recorded_before_their_cells_are_cut(app):
    assert app.table("sql", "kind output") == [("source", '[{"id": 1, "body": "a long report on a depot"}]')]
