import pytest
from model_calls import alarms, chat, only, prose
from support import assistant, user

RULE = "reasoning-ate-budget"
ASK = [user("Work out the cheapest route between the five warehouses.")]


def cut(reply, reasoning=None):
    usage = {"completion_tokens_details": {"reasoning_tokens": reasoning}} if reasoning else None
    return chat(ASK, 20, reply=reply, finish="length", spent=500, usage=usage, max_completion_tokens=500)


def test_no_answer_at_all():
    finding = only(RULE, cut("", 500))
    assert (finding.severity, finding.message) == ("error", "reasoning used up the output cap, and left no answer")
    assert finding.cause.endswith("500 of 500 output tokens are reasoning")
    assert finding.help == "raise max_completion_tokens, or lower the reasoning effort or thinking budget"


@pytest.mark.parametrize(
    "call",
    [
        cut("The route", 490),
        cut(""),
        cut(assistant("") | {"reasoning_content": prose(40)}),
        cut(f"<think>{prose(40)}"),
        cut(f"<think>{prose(40)}</think>The route"),
    ],
)
def test_it_is_the_only_rule_that_fires(call):
    assert alarms(call) == [RULE]


def test_a_long_answer_after_short_reasoning_is_a_plain_cut():
    assert alarms(cut(prose(35), 80)) == ["output-cut"]


def test_a_retry_makes_it_a_note():
    assert only(RULE, cut("", 500), chat(ASK, max_completion_tokens=5000)).severity == "note"
