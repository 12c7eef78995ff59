import json

import pytest
from support import Agent, findings, only, orders

RULE = "result-broken"
TEXT = json.dumps(orders(50))


def asked(question="How many orders are there?"):
    return Agent().ask(question)


@pytest.mark.parametrize("text", [TEXT, repr(orders(50)), json.dumps({"r": orders(50)})])
def test_data_that_stops_before_its_brackets_close(text):
    found = only(asked().call("list_orders", text[:2000]).answer().wire, RULE)
    assert (found.severity, found.line, found.loss.before, found.loss.after) == ("error", 2, None, 19)
    assert found.missing.startswith("whatever came after ORD-1019")
    assert found.cause.startswith("cut at exactly 2,000 characters")


def test_with_the_tool_span_the_cut_is_placed_inside_the_tool():
    found = only(asked().call("list_orders", TEXT[:1777]).answer().otlp, RULE)
    assert (found.layer, found.cause.endswith("inside list_orders")) == ("tool", True)


def test_notes():
    assert only(asked("Is ORD-1002 paid?").call("list_orders", TEXT[:2000]).answer().wire, RULE).severity == "note"
    again = asked().call("list_orders", TEXT[:2000]).call("list_orders", TEXT).answer()
    assert only(again.wire, RULE).severity == "note"


@pytest.mark.parametrize(
    ("result", "command"),
    [
        (TEXT, "cat orders.json"),
        (TEXT[:500], "head -c 500 orders.json"),
        ("[INFO] started\n[WARN] a bracket [ is open in this line, which is long enough to be looked at\n" * 3, "run"),
        ('{"level": "info"} then the service went on to say much more in plain words, with a { in them. ' * 3, "run"),
    ],
)
def test_what_is_not_broken(result, command):
    assert findings(asked().call("shell", result, command=command).answer().wire) == []


def test_a_length_that_the_model_asked_for_in_tokens_is_a_confused_unit():
    found = only(asked().call("fetch", TEXT[:1500], max_tokens=1500).answer().wire, RULE)
    assert found.loss.kind == "unit"
    assert found.help.startswith("the argument max_tokens is being applied to characters")
    assert findings(asked().call("fetch", TEXT[:1500], max_chars=1500).answer().wire) == []


@pytest.mark.parametrize("indent", [None, 2])
def test_data_sliced_into_a_prompt(indent):
    data = json.dumps(orders(50), indent=indent)
    for agent in (
        asked(f"{data[:2000]}\n\nSummarise all orders."),
        Agent(f"Data:\n{data[:2000]}").ask("Count them all."),
    ):
        found = only(agent.answer().wire, RULE)
        assert (found.severity, found.cause) == (
            "error",
            "cut at exactly 2,000 characters, where the prompt is put together",
        )


def test_half_a_file_pasted_on_purpose():
    assert findings(asked(f"Why does this not parse?\n{TEXT[:777]}").answer().wire) == []
