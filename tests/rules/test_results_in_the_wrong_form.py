"""Results that reach the model as an object's name, or under another call's id."""

import json

import pytest
from support import Agent, alarms, findings, only, orders


def sent_as(text, tool="get_orders", **arguments):
    return Agent().ask("What did Acme order?").call(tool, "", text, **arguments).answer().wire


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<coroutine object get_orders at 0x7f3a2c1b9e40>", "not awaited"),
        ("[object Promise]", "not awaited"),
        ("<generator object rows.<locals>.<genexpr> at 0x7f3a2c1b9e40>", "never read"),
        ('{"orders": "<map object at 0x000001D2F3A2C1B9>"}', "never read"),
        ("undefined", "no value"),
        ("{ reply: { data: { items: [Array] } } }", "no text of its own"),
        ("找到 40 个订单：" + ",".join(["[object Object]"] * 40), "no text of its own"),
        ("[<shop.Order object at 0x7f3a2c1b9e40>, <shop.Order object at 0x7f3a2c1b9f10>]", "no text of its own"),
        ("[com.shop.Order@1b6d3586, com.shop.Order@4554617c]", "no text of its own"),
        ("System.Collections.Generic.List`1[Shop.Order]", "no text of its own"),
    ],
)
def test_an_objects_name_in_place_of_a_result(text, cause):
    finding = only(sent_as(text), "object-not-serialised")
    assert (finding.severity, finding.step, finding.tool) == ("warning", 2, "get_orders")
    assert cause in finding.cause


@pytest.mark.parametrize("text", ["<Response [200]>", "<Response [200 OK]>"])
def test_a_responses_status_may_be_all_that_was_wanted(text):
    finding = only(sent_as(text), "object-not-serialised")
    assert (finding.severity, finding.cause) == ("note", "the response's body was never read")


@pytest.mark.parametrize(
    "trace",
    [
        sent_as("<generator object f at 0x7f3a2c1b9e40>", "python", code="print(f())"),
        sent_as("<Response [200]>", "bash", command="python fetch.py"),
        sent_as("<Response [200]>", "bash", command="cat out.txt"),
        sent_as("[object Object]", "read_file", path="out.txt"),
        sent_as("undefined", "evaluate", expression="console.log(1)"),
        sent_as("The limit is undefined"),
        sent_as("Error: [object Object]"),
        sent_as("Ticket 88: the basket page shows [object Object] where the price should be, in Safari only"),
        sent_as("ann.lee.Smith@deadbeef.com"),
    ],
)
def test_printed_on_purpose_or_spoken_of(trace):
    assert findings(trace, "object-not-serialised") == []


@pytest.mark.parametrize(
    ("text", "severity"), [("[object Object]", "note"), ("<coroutine object send at 0x7f3a2c1b9e40>", "warning")]
)
def test_the_result_of_a_write_matters_only_if_it_never_ran(text, severity):
    assert only(sent_as(text, "send_email"), "object-not-serialised").severity == severity


@pytest.mark.parametrize(("names", "severity"), [(1, "note"), (12, "warning")])
def test_a_number_beside_one_name_may_be_all_that_was_wanted(names, severity):
    agent = Agent().ask("What did Acme order?").call("get_orders", "12 orders: " + "[object Object]," * names)
    assert only(agent.answer("Acme has 12 orders.").wire, "object-not-serialised").severity == severity


def test_known_records_are_counted_instead():
    agent = Agent().ask("List all orders.").call("get_orders", orders(9), ",".join(["[object Object]"] * 9)).answer()
    assert only(agent.otlp, "records-dropped").loss.after == 0
    assert findings(agent.otlp, "object-not-serialised") == []


CITIES = {"成都": {"sky": "小雨", "high": 18}, "杭州": {"sky": "晴", "high": 27}, "西安": {"sky": "多云", "high": 22}}


def answered_with(cities, results=CITIES, ran=CITIES, ids="abc", recorded=json.dumps):
    calls = [
        {"id": id, "function": {"name": "weather", "arguments": json.dumps({"city": city})}}
        for id, city in zip(ids, CITIES, strict=True)
    ]
    agent = Agent().ask("三地天气如何？").reply({"role": "assistant", "content": None, "tool_calls": calls})
    for city in ran:
        agent.tool("weather", results[city], recorded({"city": city}))
    agent.messages += [
        {"role": "tool", "tool_call_id": id, "content": json.dumps(results[city], indent=1)}
        for id, city in zip(ids, cities, strict=True)
    ]
    return agent.answer().otlp


@pytest.mark.parametrize(
    ("cities", "cause"),
    [
        (["杭州", "成都", "西安"], "2 calls of one reply got another's result"),
        (["西安", "西安", "西安"], "3 calls of one reply all got the same result"),
    ],
)
def test_results_under_the_wrong_ids(cities, cause):
    finding = only(answered_with(cities), "result-misplaced")
    assert (finding.severity, finding.step, finding.cause) == ("error", 5, cause)
    assert (
        finding.message
        == f'weather({{"city": "成都"}}) was answered with the result of weather({{"city": "{cities[0]}"}})'
    )


@pytest.mark.parametrize(
    "trace",
    [
        answered_with(CITIES),
        answered_with(CITIES, ran=reversed(CITIES)),
        answered_with(CITIES, ran=reversed(CITIES), recorded=lambda arguments: arguments["city"]),
        answered_with(reversed(CITIES), ids="aaa"),
        answered_with(reversed(CITIES), dict.fromkeys(CITIES, CITIES["成都"])),
        answered_with(reversed(CITIES), dict(zip(CITIES, ["ok", "no", "yes"], strict=True))),
    ],
)
def test_results_in_their_place_or_not_known_to_be_out_of_it(trace):
    assert [finding.rule for finding in alarms(trace)] == []


def test_a_call_that_returned_nothing_and_got_anothers_result():
    trace = answered_with(["杭州", "杭州", "西安"], results=CITIES | {"成都": ""})
    assert only(trace, "result-misplaced").message.startswith('weather({"city": "成都"}) was answered')
