import json

import pytest

from unsilent import guards
from unsilent.errors import kind_of_error

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}, "limit": {"type": "integer"}}}
SCHEMA["required"] = ["query"]


@guards.tool
def search(query: str, limit: int = 5): ...


def step(id_, *needs, tool="search", **arguments):
    return {"id": id_, "tool": tool, "args": {"query": "tea", **arguments}, "depends_on": list(needs)}


@pytest.mark.parametrize(
    "tools",
    [
        [search],
        {"search": search},
        {"search": SCHEMA},
        [{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}],
        [{"name": "search", "input_schema": SCHEMA}],
    ],
)
def test_tools_may_be_given_in_any_usual_form(tools):
    guards.check_plan(json.dumps({"steps": [step("a"), step("b", "a", limit="${a}")]}), tools)
    with pytest.raises(guards.PlanError, match=r"`limit`.*integer"):
        guards.check_plan([step("a", limit="five")], tools)


@pytest.mark.parametrize(
    ("plan", "kind"),
    [
        ([step("a", tool="serch")], "unknown-tool"),
        ([step("a", "z")], "missing-dependency"),
        ([step("a", "b"), step("b")], "misordered"),
        ([step("a", "b"), step("b", "a")], "cycle"),
        ([step("a"), step("b"), step("c")], "too-many-steps"),
        ("First I will search.", "no-plan"),
        ([], "no-plan"),
    ],
)
def test_a_broken_plan_is_refused(plan, kind):
    with pytest.raises(guards.PlanError) as raised:
        guards.check_plan(plan, ["search"], max_steps=2)
    assert (raised.value.kind, raised.value.layer, len(raised.value.problems)) == (kind, "orchestration", 1)


@pytest.mark.parametrize("form", ["```json\n{}\n```", "<think>先查</think>\n{}", "计划如下：\n{}"])
def test_a_plan_is_found_in_a_models_reply(form):
    guards.check_plan(form.format(json.dumps([step("a")])), ["search"])
    with pytest.raises(guards.PlanError, match="serch"):
        guards.check_plan(form.format(json.dumps([step("a", tool="serch")])), ["search"])


def test_a_plan_that_is_not_json_is_told_why():
    with pytest.raises(guards.PlanError, match="not valid JSON: it has a trailing comma"):
        guards.check_plan('{"steps": [{"tool": "search"},]}', ["search"])


def test_the_step_limit_raises_where_a_range_would_end():
    limit, taken = guards.StepLimit(3), []
    for _ in range(2):
        with pytest.raises(guards.StepLimitError) as raised:
            for number in limit:
                taken.append(number)
    assert taken == [1, 2, 3]
    assert kind_of_error(str(raised.value)).name == "step-limit"
