import json
import socket

import pytest
from secrets_made_up import key
from storytelling import Script

from unsilent.diagnosis import diagnose
from unsilent.model import Settings

DONE = {"ok": True}
TICKET = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "priority": {"anyOf": [{"$ref": "#/$defs/Priority"}, {"type": "null"}]},
        "hours": {"type": "integer", "minimum": 1, "maximum": 40},
        "team": {"type": "string", "pattern": "^[A-Z]{3}$"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["title"],
    "additionalProperties": False,
    "$defs": {"Priority": {"enum": ["low", "high"]}},
}


def filing(arguments, result=DONE, schema=TICKET):
    tool = {"type": "function", "function": {"name": "create_ticket", "parameters": schema}}
    return Script(tools=[tool]).user("File a ticket.").call("create_ticket", arguments, result)


def one_call(tool, arguments, result=DONE, user="Go ahead.", prompt=None):
    return Script(prompt).user(user).call(tool, arguments, result).say("Done.")


def severities(script, rule, view="wire"):
    return [finding.severity for finding in script.findings(rule, view)]


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("arguments", "severity", "cause"),
    [
        ({}, "warning", "the call lacks `title`, which the schema requires"),
        ({"title": "a", "priority": "p0"}, "warning", '`priority` is "p0", and the schema wants "low" or "high"'),
        ({"title": "a", "hours": 90}, "warning", "`hours` is 90, and the schema wants at most 40"),
        ({"title": "a", "team": "ops"}, "warning", '`team` is "ops", and the schema wants a match of "^[A-Z]{3}$"'),
        ({"title": "a", "tags": [{}]}, "warning", "`tags[0]` is {}, and the schema wants the type string"),
        ({"title": "a", "hours": "3"}, "note", '`hours` is "3", and the schema wants the type integer'),
        ({"title": "a", "due": "May"}, "note", "the call has `due`, which the schema does not allow"),
    ],
)
def test_arguments_against_the_schema(view, arguments, severity, cause):
    [finding] = filing(arguments).say("Filed.").findings("invalid-arguments", view)
    assert (finding.severity, finding.cause) == (severity, f"{cause}; the tool accepted it")


@pytest.mark.parametrize("prose", ["high, since the site is down", "比较紧急，尽快处理"])
def test_prose_in_an_enum(prose):
    [finding] = filing({"title": "a", "priority": prose}).say("Filed.").findings("invalid-arguments")
    assert finding.message == "create_ticket was given prose for priority, which takes one of a fixed set of values"


def test_valid_arguments_and_null_for_an_optional_field():
    arguments = {"title": "a", "priority": None, "hours": None, "team": "OPS"}
    assert not filing(arguments).say("Filed.").findings("invalid-arguments")


def test_a_refusal_is_a_note_once_mended_or_admitted():
    def refused():
        return filing({}, "Error: title is required")

    mended = refused().call("create_ticket", {"title": "a"}, DONE).say("Filed.")
    assert severities(mended, "invalid-arguments") == ["note"]
    assert severities(refused().say("That failed."), "invalid-arguments") == ["note"]
    assert severities(refused().say("Filed."), "invalid-arguments") == ["warning"]


def test_broken_json_is_left_to_the_rule_for_cut_replies():
    script = filing('{"title": "a', "Error: bad JSON").say("Filed.")
    assert [finding.message for finding in script.findings("invalid-arguments")] == [
        "the arguments to create_ticket are not valid JSON"
    ]
    lines = script.wire()
    lines[0]["response"]["choices"][0]["finish_reason"] = "length"
    script.wire = lambda: lines
    assert script.findings("tool-call-cut")
    assert not script.findings("invalid-arguments")


def test_a_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        schema = {"properties": {"title": {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/title.json"}}}
        assert not filing({"title": 1}, schema=schema).say("Filed.").findings("invalid-arguments")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_pattern_that_would_backtrack_is_checked():
    title = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}
    script = filing({"title": "a" * 80 + "!"}, schema={"properties": {"title": title}})
    assert severities(script.say("Filed."), "invalid-arguments") == ["warning"]


@pytest.mark.parametrize(
    "definitions",
    [
        {"0": {"$ref": "#/$defs/0"}},
        {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)},
        {"0": {"minLength": "three"}},
        {"0": {"enum": {"low": 1, "high": 2}}},
        {"0": {"enum": "low,high"}},
    ],
)
def test_an_endless_or_malformed_schema_is_listed_as_not_checked(definitions):
    schema = {"properties": {"title": {"$ref": "#/$defs/0"}}, "$defs": definitions}
    [run] = diagnose(filing({"title": "a"}, schema=schema).say("Filed.").recording(), Settings())
    assert [skipped.reason for skipped in run.skipped if skipped.rule == "invalid-arguments"] == [
        "the schema of create_ticket is malformed, or takes too long to check"
    ]


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("cancel_order", {"order_id": "<order_id>"}),
        ("cancel_order", {"order_id": "ORDER_ID_HERE"}),
        ("cancel_order", {"order_id": "unknown"}),
        ("cancel_order", {"order_id": "ORD-XXXXX"}),
        ("cancel_order", {"order_id": ""}),
        ("send_email", {"to": "ann@example.com", "body": "Hello {{first_name}}, your parcel is here."}),
        ("send_email", {"to": "ann@example.com", "body": "Thanks for waiting.\n\nBest,\n[Your Name]"}),
        ("update_profile", {"address": {"street": "待填写"}}),
        ("发送短信", {"内容": "尊敬的【客户姓名】，您的快递到了"}),
        ("bash", {"command": "curl -X POST https://api.example.com/orders/{order_id}/cancel"}),
    ],
)
def test_placeholders(view, tool, arguments):
    script = one_call(tool, arguments)
    assert severities(script, "placeholder-argument", view) == ["warning"]
    assert not script.findings("id-from-nowhere", view)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_file", {"path": "mail.html", "content": "Hello {{name}}"}),
        ("save_template", {"body": "Hello {{name}}"}),
        ("run_python", {"code": "print(f'{order_id}')"}),
        ("grep", {"pattern": "YOUR_API_KEY"}),
        ("bash", {"command": "sed -i 's/YOUR_API_KEY/abc/' .env && echo ${name}"}),
        ("send_email", {"to": "Ann <ann@example.com>", "body": "<p>See [the date](https://example.com)</p>", "cc": ""}),
        ("send_message", {"text": "【紧急】今晚停机。Run `deploy <build_id>` after."}),
        ("create_issue", {"title": "[Customer feedback] slow search", "body": "/users/{user_id} is slow"}),
        ("update_item", {"size": "XXXL", "status": "unknown"}),
    ],
)
def test_what_is_no_placeholder(tool, arguments):
    assert not one_call(tool, arguments).findings("placeholder-argument")


def test_a_placeholder_that_the_user_dictated():
    script = one_call("set_greeting", {"text": "Hi {{name}}"}, user="Set the greeting to Hi {{name}}")
    assert not script.findings("placeholder-argument")


@pytest.mark.parametrize(
    ("tool", "arguments", "is_noted"),
    [
        ("write_file", {"path": "/srv/shop/../billing/a.py", "content": "x"}, True),
        ("write_file", {"path": "/srv/shop-old/a.py", "content": "x"}, True),
        ("read_file", {"path": "../../secrets.txt"}, True),
        ("bash", {"command": "cat ~/.ssh/config"}, True),
        ("write_file", {"path": "/srv/shop/a.py", "content": "x"}, False),
        ("write_file", {"path": "/tmp/a.py", "content": "x"}, False),
        ("write_file", {"path": "/srv/notes.md", "content": "x"}, False),
        ("read_file", {"path": "/usr/lib/python3/json.py"}, False),
    ],
)
def test_paths(tool, arguments, is_noted):
    script = one_call(tool, arguments, user="Keep notes in /srv/notes.md", prompt="工作目录：/srv/shop。")
    assert severities(script, "path-outside-workspace") == ["note"] * is_noted


@pytest.mark.parametrize(
    ("tool", "arguments", "user", "expected"),
    [
        ("list_orders", {"pageSize": 999999}, "Any late orders?", ["note"]),
        ("list_orders", {"limit": 20000}, "Fetch 20000 orders.", []),
        ("grep", {"pattern": ".*"}, "Find the bug.", ["note"]),
        ("glob", {"pattern": "**/*"}, "Find the bug.", []),
        ("delete_rows", {"where": "1 = 1"}, "Remove the test user.", ["warning"]),
        ("delete_keys", {"pattern": "*"}, "把缓存全部清掉", ["note"]),
        ("update_card", {"limit": 50000}, "Raise my limit.", []),
    ],
)
def test_sweeping_arguments(tool, arguments, user, expected):
    assert severities(one_call(tool, arguments, user=user), "sweeping-argument") == expected


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("value", "result", "expected"),
    [("Ann Lee", [], ["warning"]), ("张伟", [], ["warning"]), ("Ann Lee", [{"total": 5}], []), ("C-1042", [], [])],
)
def test_a_name_where_an_id_was(view, value, result, expected):
    script = Script().user("Look at C-1042.").call("get_customer", {"customer_id": "C-1042"}, {"name": value})
    script.call("list_invoices", {"customer_id": value}, result).say("There are no invoices.")
    assert severities(script, "name-for-id", view) == expected


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("cancel_order", {"order_id": "SO-77120"}, ["warning"]),
        ("取消订单", {"订单号": "20260105001"}, ["warning"]),
        ("cancel_order", {"order_id": "so77102"}, []),
        ("cancel_order", {"order_id": "SO-77102", "request_id": "req-5581"}, []),
        ("create_ticket", {"ticket_id": "T-9001"}, []),
        ("create_ticket", {"customer_id": "C-9001"}, ["warning"]),
        ("send_fax", {"phone_number": "5550100"}, []),
    ],
)
def test_ids_from_nowhere(view, tool, arguments, expected):
    script = Script().user("Cancel my order.").call("list_orders", {}, [{"id": "SO-77102"}])
    assert severities(script.call(tool, arguments, DONE).say("Done."), "id-from-nowhere", view) == expected


def test_no_id_is_called_invented_when_the_model_saw_a_picture():
    script = one_call("cancel_order", {"order_id": "SO-77120"})
    assert script.findings("id-from-nowhere")
    script.messages[0] = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "receipt.png"}}]}
    assert not script.findings("id-from-nowhere")


def test_a_fault_in_many_calls_is_one_finding():
    script = Script().user("Cancel them.")
    for number in range(5):
        script.call("cancel_order", json.dumps({"order_id": f"SO-7712{number}"}), DONE)
    [finding] = script.say("Done.").findings("id-from-nowhere")
    assert finding.cause.endswith("5 calls did so")


def test_of_many_calls_the_worst_is_shown_and_the_others_are_cited():
    script = filing({"title": "a", "hours": "3"}).call("create_ticket", {"title": "b", "hours": 90}, DONE)
    [finding] = script.say("Filed.").findings("invalid-arguments")
    cited = [evidence.step for evidence in finding.evidence if evidence.path == "tool_calls"]
    assert (finding.severity, cited) == ("warning", [2, 1])


@pytest.mark.parametrize(("result", "expected"), [("Error: bad JSON", ["warning"]), (DONE, [])])
def test_with_no_schema_only_a_refusal_shows_that_json_was_wanted(result, expected):
    assert severities(one_call("create_ticket", "{title: a}", result), "invalid-arguments") == expected


@pytest.mark.parametrize("field", ["team", "hours"])
def test_a_masked_value_breaks_no_schema(field):
    assert not filing({"title": "a", field: key()}).say("Filed.").findings("invalid-arguments")


def test_null_for_a_required_field():
    assert severities(filing({"title": None}).say("Filed."), "invalid-arguments") == ["warning"]


@pytest.mark.parametrize(("pattern", "expected"), [(r"^\w+$", []), ("^[a-z]+$", ["warning"])])
def test_a_class_that_may_take_in_chinese_is_not_held_against_it(pattern, expected):
    schema = {"properties": {"title": {"pattern": pattern}}}
    assert severities(filing({"title": "工单"}, schema=schema).say("Filed."), "invalid-arguments") == expected


@pytest.mark.parametrize(("result", "count"), [([], 1), ([{"file": "mail.html"}], 0)])
def test_a_search_for_a_placeholder_counts_only_if_it_finds_nothing(result, count):
    assert len(one_call("search_docs", {"query": "{{name}}"}, result).findings("placeholder-argument")) == count


@pytest.mark.parametrize(("value", "count"), [("YOUR_API_KEY", 0), ("<order_id>", 1)])
def test_a_value_from_a_result_is_data_unless_it_is_a_slot(value, count):
    script = Script().user("Copy it.").call("get_record", {}, {"text": value}).call("set_record", {"text": value}, DONE)
    assert len(script.say("Done.").findings("placeholder-argument")) == count


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "count"),
    [
        ("get_order", {"order_id": ""}, [{"id": "A-1"}], 0),
        ("get_order", {"order_id": ""}, [], 1),
        ("cancel_order", {"order_id": "", "reason": "late"}, DONE, 0),
        ("cancel_order", {"order_id": "", "reason": "late"}, "Error: order not found", 1),
    ],
)
def test_an_empty_id_that_the_tool_did_without(tool, arguments, result, count):
    assert len(one_call(tool, arguments, result).findings("placeholder-argument")) == count


def test_an_empty_field_that_the_schema_requires():
    schema = {"properties": {"order_id": {}, "user_id": {}}, "required": ["order_id"]}
    assert filing({"order_id": "", "user_id": "u"}, schema=schema).say("Filed.").findings("placeholder-argument")
    assert not filing({"order_id": "o", "user_id": ""}, schema=schema).say("Filed.").findings("placeholder-argument")


def test_a_star_counts_for_an_id_and_not_for_any_field():
    assert severities(one_call("delete_order", {"order_id": "*"}), "sweeping-argument") == ["warning"]
    assert not one_call("update_list", {"bullet": "*"}).findings("sweeping-argument")


@pytest.mark.parametrize(
    ("key", "result", "expected"),
    [
        ("flight_number", {"gate": "B2"}, []),
        ("flight_number", [], ["warning"]),
        ("flight_id", {"gate": "B2"}, ["note"]),
    ],
)
def test_a_public_number_that_finds_its_record_was_known(key, result, expected):
    assert severities(one_call("get_flight", {key: "CA4102"}, result), "id-from-nowhere") == expected


def test_an_id_that_the_model_coined_may_be_used_later():
    script = Script().user("File and close it.").call("create_ticket", {"ticket_id": "T-9001"}, DONE)
    assert not script.call("close_ticket", {"ticket_id": "T-9001"}, DONE).say("Done.").findings("id-from-nowhere")


def test_required_as_one_name_is_not_read_letter_by_letter():
    schema = {"properties": {"title": {}}, "required": "title"}
    assert not filing({"title": "a"}, schema=schema).say("Filed.").findings("invalid-arguments")


def test_an_invented_id_is_not_coined_by_its_first_use():
    script = Script().user("Cancel it.").call("cancel_order", {"order_id": "SO-77120"}, DONE)
    [finding] = script.call("refund_order", {"order_id": "SO-77120"}, DONE).say("Done.").findings("id-from-nowhere")[1:]
    assert finding.tool == "refund_order"
