import json

import pytest
from model_calls import alarms, chat, found, only, tool_call, tool_result
from support import user

RULE = "tool-call-cut"
ASK = [user("Save a report on every aisle of the warehouse to a file.")]
SCHEMA = {"type": "object", "required": ["path", "text"]}
TOOLS = [{"type": "function", "function": {"name": "save", "parameters": SCHEMA}}]
BROKEN = tool_call('{"path": "a.md", "text": "Aisle one holds')
WHOLE = tool_call(json.dumps({"path": "a.md", "text": "All is well."}), id="call_2")


def call(messages, reply, finish, spent=256):
    return chat(messages, 90, reply=reply, finish=finish, spent=spent, max_tokens=256, tools=TOOLS)


def test_an_announced_cut():
    finding = only(RULE, call(ASK, BROKEN, "length"))
    assert (finding.message, finding.tool) == ("the call to save was cut while it was being written", "save")
    assert finding.cause.endswith("the arguments are not whole JSON")
    assert alarms(call(ASK, BROKEN, "length")) == [RULE]


def test_a_cut_hidden_behind_tool_calls():
    finding = only(RULE, call(ASK, tool_call('{"path": "a.md"}'), "tool_calls"))
    assert finding.severity == "error"
    assert finding.cause == (
        "the reply reached max_tokens=256, although the stop reason is tool_calls; "
        "the arguments lack text, which the tool requires"
    )


def test_whole_arguments_at_the_cap_are_only_suspect():
    assert only(RULE, call(ASK, WHOLE, "tool_calls")).severity == "warning"


def test_run_as_it_was_and_then_made_again():
    second = call([*ASK, BROKEN, tool_result("bad arguments")], WHOLE, "tool_calls", 30)
    finding = only(RULE, call(ASK, BROKEN, "length"), second)
    assert finding.severity == "warning"
    assert finding.cause.endswith("the call was passed on to the tool; step 2 made a whole call to it")


def test_retried_before_it_was_run():
    assert only(RULE, call(ASK, BROKEN, "length"), call(ASK, WHOLE, "tool_calls", 30)).severity == "note"


def test_markup_that_the_server_could_not_parse():
    assert alarms(call(ASK, '<tool_call>\n{"name": "save", "arguments": {"pa', "length")) == [RULE]


def test_bad_arguments_well_under_the_cap_are_no_cut():
    assert found(RULE, call(ASK, BROKEN, "tool_calls", 20)) == []


def test_arguments_that_are_no_object_lack_every_field():
    assert "lack path and text" in only(RULE, call(ASK, tool_call("12"), "length")).cause


@pytest.mark.parametrize(("text", "count"), [("Aisle one holds boxes. " * 40, 1), ("Aisle one", 0)])
def test_with_no_counts_broken_arguments_about_as_long_as_the_cap_show_a_cut(text, count):
    broken = tool_call(json.dumps({"path": "a.md", "text": text})[:-2])
    assert len(found(RULE, chat(ASK, reply=broken, finish="tool_calls", max_tokens=256, tools=TOOLS))) == count


def test_markup_that_the_cap_left_unfinished_is_an_error():
    assert only(RULE, call(ASK, '<tool_call>{"name": "save", "argu', "length")).severity == "error"
