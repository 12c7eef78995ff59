"""Results that arrive as `{}`, as nothing, as their keys, or spread out."""

import json

import pytest
from recorded import call, checked, documents, event
from support import as_text, orders, user

ORDERS = orders(24)
KEYS = list(ORDERS[0])
ROWS = [{"单号": f"DD{8100 + 7 * n}", "客户": f"华东物流{n}部", "金额": 300 + 41 * n} for n in range(24)]
OWN_KEYS = {key: key for key in KEYS}
PROSE = (
    "Revenue grew by nine percent. Costs fell in every region. The board approved a dividend. Hiring resumes in May."
)


def run(returned, said="Here you are.", *, sent=None, asked="Summarise all the orders.", tool="get_orders", **how):
    """With `node`, the tool's own step is not recorded. `log` is a record that it wrote."""
    site, arguments = "app.mjs:9" if how.get("node") else "app.py:9", as_text(how.get("arguments", {}))
    wish = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": arguments}}
    messages = [user(asked), {"role": "assistant", "content": None, "tool_calls": [wish]}]
    events = [call(messages[:1], messages[1], site=site)]
    if how.get("is_recorded", not how.get("node")):
        events.append(ran := event("tool", tool, input=arguments, output=returned, call_id="call_1"))
        events += [event(parent=ran.head["id"], **how[inside]) for inside in ("log", "http") if inside in how]
    result = {"role": "tool", "tool_call_id": "call_1", "content": as_text(returned if sent is None else sent)}
    return checked(*events, call([*messages, result], said, site=site)).findings


def told(findings):
    return [(finding.severity, finding.rule) for finding in findings]


def logged(text, exception=None):
    error = {"type": exception, "message": text} if exception else None
    return {"kind": "log", "name": "app", "level": "warning", "output": text, "error": error}


@pytest.mark.parametrize(
    ("result", "tool", "said", "node"),
    [
        ({}, "stock", "全部库存已核对，没有缺货。", True),
        ({}, "getStock", "There are no items low on stock.", True),
        ({"items": {}}, "getStock", "All items are well stocked.", True),
        ([{}, {}, {}], "getStock", "There are no shortages.", False),
        ({"items": [{}, {}, {}]}, "getStock", "All items are well stocked.", False),
    ],
)
def test_what_a_promise_or_a_map_becomes(result, tool, said, node):
    [finding] = run(result, said, asked="有缺货吗？", tool=tool, node=node)
    assert (finding.severity, finding.rule, finding.tool) == ("note", "empty-result", tool)
    assert finding.message.endswith(f"`: {tool} found nothing, or returned a promise or a Map")
    assert "Promise.all" in finding.help


@pytest.mark.parametrize(
    ("result", "tool", "asked", "said"),
    [
        ({}, "clear_cart", "Can you clear it?", "There are no items left."),
        ({}, "logout", "Log out.", "You have no open sessions now."),
        ({}, "ping", "Is it up?", "The service is up."),
        ({}, "validate_config", "Any errors?", "There are no errors."),
        ({}, "find_user", "张伟在吗？", "没查到张伟，请确认姓名。"),
        ({}, "get_stock", "Stock?", "Which warehouse do you mean?"),
        ([], "list_alerts", "Any alerts?", "There are no alerts."),
        ({"items": [], "coupons": {}}, "get_cart", "My cart?", "You have no items."),
        ({"name": "web-1", "labels": {}}, "get_pod", "Labels?", "It has no labels."),
        ({"replies": [{}, {}, {}]}, "update_cells", "能改吗？", "改好了，没有遗漏。"),
        ([{}, {"name": "Bo"}, {}], "get_users", "Who?", "There is no Ann."),
    ],
)
def test_honest_empty_objects(result, tool, asked, said):
    assert "empty-result" not in [found.rule for found in run(result, said, asked=asked, tool=tool, node=True)]


def test_an_empty_object_that_is_known_to_be_one():
    assert run({}, "There are no overrides.") == []
    assert run({}, "There are no keys.", tool="read_file", arguments={"path": "a.json"}, node=True) == []
    assert run({}, "There are no keys.", tool="bash", arguments={"command": "git log"}, node=True) == []


def test_an_empty_object_in_place_of_recorded_rows_is_told_once():
    found = run(ORDERS, "There are no orders.", sent={}, node=True, is_recorded=True)
    assert told(found) == [("error", "records-dropped")]


def test_a_blank_taken_for_none_in_any_words():
    [finding] = run("", "本店没有差评。")
    assert finding.message == "get_orders returned no text, and the model took it that nothing exists"
    for said in ("没有查到，可能是接口出错了。", "如果没有下单，请先下单。", "The field is empty."):
        assert "took it" not in str([finding.message for finding in run("", said)])


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (logged("no such table: orders", "OperationalError"), "it logged `OperationalError: no such table: orders`"),
        (logged("query failed: connection refused"), "it logged `query failed: connection refused`"),
    ],
)
def test_none_from_a_tool_that_logged_a_failure(log, cause):
    [finding] = run([], "There are no orders.", log=log)
    assert (finding.severity, finding.rule, finding.cause) == ("note", "empty-result", cause)
    assert 3 in [evidence.step for evidence in finding.evidence]


def test_logs_that_say_nothing_of_an_empty_result():
    for text in ("slow query: 2.1 s", "customer 7 not found in cache", "未找到该用户的订单"):
        assert run([], "There are no orders.", log=logged(text)) == []
    assert run([], "Sorry, the lookup failed.", log=logged("db down", "OperationalError")) == []


def test_a_failed_service_is_told_once():
    http = {"kind": "http", "method": "GET", "url": "https://shop.example.com/orders", "status": 503, "external": True}
    found = run([], "There are no orders.", log=logged("503", "HTTPError"), http=http)
    assert told(found) == [("warning", "service-failed")]


@pytest.mark.parametrize(
    ("rows", "sent"),
    [
        (ROWS, "\n".join(", ".join(row) for row in ROWS)),
        (ORDERS, [list(order) for order in ORDERS]),
        (ORDERS, [OWN_KEYS] * 24),
    ],
)
def test_each_row_sent_as_its_keys(rows, sent):
    [finding] = run(rows, sent=sent)
    assert (finding.severity, finding.message) == ("error", "the model saw none of the 24 records from get_orders")
    assert finding.cause.startswith("only the names of their fields were sent")


@pytest.mark.parametrize(("sent", "asked"), [(KEYS, "Sum them all."), ([KEYS] * 24, "每行的字段是否一致？")])
def test_names_sent_once_or_on_request_are_a_note(sent, asked):
    [finding] = run(ORDERS, sent=sent, asked=asked)
    assert (finding.severity, finding.rule) == ("note", "records-dropped")
    assert "DataFrame" in finding.help


@pytest.mark.parametrize(
    "sent",
    ["Columns: " + ", ".join(KEYS), "id, amount\n" * 24, [dict.fromkeys(KEYS, "***")] * 24, dict.fromkeys(KEYS, "?")],
)
def test_a_description_or_a_masked_copy_is_the_programs_own_text(sent):
    [finding] = run(ORDERS, sent=sent)
    assert finding.severity == "note"
    assert finding.cause.startswith("the program sent its own text instead")


@pytest.mark.parametrize("result", [[OWN_KEYS] * 3, {"total": 40, "rows": [OWN_KEYS] * 40}])
@pytest.mark.parametrize("node", [False, True])
def test_a_tool_whose_rows_hold_their_own_keys(result, node):
    [finding] = run(result, node=node)
    assert (finding.severity, finding.rule, finding.step) == ("note", "object-not-serialised", 2 if node else 3)
    assert finding.message.endswith("rows from get_orders hold the names of their fields in place of values")


@pytest.mark.parametrize(
    ("result", "how"),
    [
        (KEYS, {}),
        ([OWN_KEYS] * 2, {}),
        ([OWN_KEYS, *ORDERS], {}),
        ([{"type": "type"}] * 12, {}),
        ([{"en": "en", "value": "en"}] * 12, {}),
        ([OWN_KEYS] * 12, {"tool": "get_headers"}),
        ([OWN_KEYS] * 12, {"tool": "create_sample"}),
        ([OWN_KEYS] * 12, {"tool": "read_file", "arguments": {"path": "a.json"}}),
        ([OWN_KEYS] * 12, {"tool": "bash", "arguments": {"command": "git log"}}),
    ],
)
def test_keys_that_are_the_data(result, how):
    assert "object-not-serialised" not in [finding.rule for finding in run(result, **how)]


@pytest.mark.parametrize("separator", [" ", "\n", ", ", "\n\n"])
@pytest.mark.parametrize("rows", [ORDERS, ROWS], ids=["en", "zh"])
def test_a_string_that_was_joined(rows, separator):
    [finding] = run(rows, sent=separator.join(as_text(rows)))
    assert (finding.severity, finding.rule) == ("warning", "records-dropped")
    assert finding.message == "the 24 records from get_orders were sent one character at a time"


def test_a_context_that_was_joined_twice():
    texts = [f"第{n}条：员工每年享有{n + 4}天带薪年假，须提前三个工作日在系统中申请。" for n in range(4)]
    context = "\n".join("\n".join(texts))
    report = checked(event("retrieval", "search", documents=documents(texts)), call(f"资料：\n{context}\n年假几天？"))
    [finding] = report.findings
    assert (finding.severity, finding.message) == (
        "warning",
        "the 4 documents from search were sent one character at a time",
    )


@pytest.mark.parametrize(
    ("returned", "sent"),
    [
        (PROSE, " ".join(PROSE)),
        (ORDERS, "\n".join(" ".join(order["id"]) for order in ORDERS)),
        (ORDERS, " ".join("".join(order["tracking"] for order in ORDERS))),
        (ORDERS, "- " * 50 + "\nS U M M A R Y   O F   A L L   T H E   O R D E R S   O F   T O D A Y: fine"),
    ],
)
def test_text_that_is_spelled_out_on_purpose(returned, sent):
    assert told(run(returned, sent=sent)) == [("note", "records-dropped")]


def encoded(value, times):
    return encoded(json.dumps(value), times - 1) if times else value


def test_json_that_was_encoded_three_times():
    [finding] = run(ROWS, sent=encoded(ROWS, 3))
    assert (finding.severity, finding.message) == ("note", "the result of get_orders was encoded as JSON 3 times")


@pytest.mark.parametrize(
    "result", [encoded(ORDERS, 2), encoded(PROSE, 3), encoded({"ok": True}, 3), encoded(f'"{PROSE}', 1), '"\\"cut']
)
def test_twice_is_common_and_words_are_no_json(result):
    assert "object-not-serialised" not in [finding.rule for finding in run(result)]
