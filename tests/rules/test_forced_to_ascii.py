import json
import re

import pytest
from support import Agent, as_text, findings, only

RULE = "forced-to-ascii"
REVIEWS = [{"id": f"R{900 + n}", "stars": 1 + n % 5, "text": "盖子漏水，不保温"[: 4 + n % 5]} for n in range(12)]
TEXT = as_text(REVIEWS)
MARKS = TEXT.encode("latin-1", "replace").decode()


def agent(returned, sent=None, tool="get_reviews", **arguments):
    return Agent().ask("顾客怎么说？").call(tool, returned, sent, **arguments).answer()


@pytest.mark.parametrize("returned", [TEXT, json.dumps(REVIEWS)])
@pytest.mark.parametrize(
    ("sent", "fate"),
    [
        (TEXT.encode("ascii", "ignore").decode(), "dropped"),
        (re.sub("[^A-Za-z0-9]+", " ", TEXT), "dropped"),
        (MARKS, "turned into question marks"),
    ],
)
def test_on_the_way_to_the_request(returned, sent, fate):
    finding = only(agent(returned, sent).otlp, RULE)
    assert (finding.message, finding.layer) == (f"the Chinese in the result of get_reviews was {fate}", "orchestration")


def test_at_the_source():
    finding = only(agent(MARKS).wire, RULE)
    assert (finding.message.partition(" in ")[0], finding.layer) == ("12 values", "tool")


@pytest.mark.parametrize(
    "healthy",
    [
        agent(REVIEWS, json.dumps(REVIEWS)),
        agent(REVIEWS, [{"id": row["id"], "stars": row["stars"]} for row in REVIEWS]),
        agent(REVIEWS, [row | {"text": "The lid leaks"} for row in REVIEWS]),
        agent([{"id": "R1", "unit": "元"}], '[{"id": "R1", "unit": ""}]'),
        agent([row | {"text": "???"} for row in REVIEWS]),
        agent([row | {"text": "why" + "?" * row["stars"]} for row in REVIEWS]),
        agent(MARKS, tool="bash", command="cat tests/test_globs.py"),
        agent(MARKS, tool="read_file", path="tests/test_globs.py"),
    ],
)
def test_escapes_translations_and_marks_that_are_meant(healthy):
    assert findings(healthy.otlp, RULE) == []


@pytest.mark.parametrize(
    ("question", "answer", "severity"),
    [
        ("顾客怎么说？", "都不错。", "warning"),
        ("顾客怎么说？", "评价里只有问号。", "note"),
        ("What do customers say?", "Nothing much.", "note"),
    ],
)
def test_marks_matter_where_chinese_is_expected_and_nobody_noticed(question, answer, severity):
    assert only(Agent().ask(question).call("get_reviews", MARKS).answer(answer).wire, RULE).severity == severity


@pytest.mark.parametrize(("errors", "count"), [("replace", 1), ("ignore", 0)])
def test_whole_lines_may_be_left_out_but_not_turned_into_marks(errors, count):
    text = "The lid leaks.\n盖子漏水，不保温，用了三天就坏了\nThe keys stick.\n按键太硬，灯光太亮，已经申请退货"
    assert len(findings(agent(text, text.encode("ascii", errors).decode()).otlp, RULE)) == count
