"""A hand-written loop dies on a call that the model got wrong, with an error that does not say so."""

import pytest
from recorded import checked, event
from support import URL, exchange, user

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "additionalProperties": False}
TOOLS = [{"type": "function", "function": {"name": "stock", "parameters": SCHEMA}}]


def crashed(name, arguments, error, message, *, tool_ran=False):
    reply = {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": name, "arguments": arguments}}]}
    sent = exchange([user("What is in stock?")], reply, tools=TOOLS)
    asked = event("http", method="POST", url=URL, status=200, request=sent["request"], response=sent["response"])
    ran = [event("tool", name, input=arguments, output="7 bolts")] if tool_ran else []
    report = checked(asked, *ran, event("exception", error, error={"type": error, "message": message}))
    [main] = [finding for finding in report.findings if finding.severity == "error" and not finding.caused_by]
    return main.rule, report.chains[0].links[0].step


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        (("stock", '{"city": "上海"', "SyntaxError", "Expected ',' or '}' in JSON at position 13"), "invalid-json"),
        (("stock", '{"town": "Rome"}', "TypeError", "got an unexpected keyword argument 'town'"), "wrong-shape"),
        (("get_stock", "{}", "TypeError", "tools[name] is not a function"), "tool-not-offered"),
    ],
)
def test_the_reply_is_the_root(call, rule):
    assert crashed(*call) == (rule, 1)


def test_a_crash_that_may_have_another_cause_stands_alone():
    alone = ("uncaught-exception", 2)
    assert crashed("stock", '{"city": "Rome"}', "TypeError", "rows is not iterable") == alone
    assert crashed("stock", '{"town": "Rome"}', "TypeError", "rows is not iterable") == alone
    assert crashed("stock", '{"city": 7}', "OSError", "No space left on device") == alone
    assert crashed("stock", '{"city": []}', "TypeError", "bad operand", tool_ran=True) == ("uncaught-exception", 3)


def test_a_tool_that_cannot_parse_is_not_blamed_on_the_model():
    error = {"type": "JSONDecodeError", "message": "Expecting value: line 1 column 1 (char 0)"}
    [chain] = checked(event("tool", "stock", error=error), event("exception", "JSONDecodeError", error=error)).chains
    assert chain.other_model == "no: the cause is in the tool layer"
    assert chain.next.startswith("look at what stock was parsing")
