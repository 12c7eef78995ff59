"""The same sign, where the trace proves a fault and where it cannot tell."""

import json

import pytest
from storytelling import Script
from support import Agent, as_text, findings

OBJECT = "[object Object]"
INSTANCE = "<shop.Order object at 0x7f3a2c1b9e40>"
COROUTINE = "<coroutine object get_logs at 0x7f3a2c1b9e40>"


def severity(trace, rule):
    [finding] = findings(trace, rule)
    return finding.severity


def after(tool, result, question="Go on.", answer="Here you are.", **arguments):
    return Agent().ask(question).call(tool, result, **arguments).answer(answer).wire


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (after("get_order", OBJECT), "warning"),
        (after("get_order", {"result": OBJECT}), "warning"),
        (after("get_order", {"order": INSTANCE}), "warning"),
        (after("get_order", "Order: [object Promise]"), "warning"),
        (after("getOrder", "com.shop.Order@1b6d3586"), "warning"),
        (after("get_beans", "[com.shop.Pool@1b6d3586, com.shop.Pool@4554617c]"), "warning"),
        (after("get_logs", COROUTINE), "warning"),
        (after("get_logs", INSTANCE), "note"),
        (after("get_logs", f"pending: {COROUTINE}"), "note"),
        (after("get_text", OBJECT, selector="#name"), "note"),
        (after("get_order", OBJECT, question="前端为什么显示不出来？"), "note"),
        (after("get_order", OBJECT, answer="It was stored without being serialised."), "note"),
        (after("preview_mail", f"Hi {OBJECT},"), "note"),
        (after("top_pages", [{"path": OBJECT, "site": "shop"}, {"path": OBJECT, "site": "blog"}]), "note"),
        (after("highlight", "[object HTMLElement]"), "note"),
        (after("get_bean", "com.shop.Pool@1b6d3586"), "note"),
        (after("plot_sales", INSTANCE), "note"),
        (after("check_site", "<Response [200]>", answer="It is up."), "note"),
        (after("backup", "<threading.Thread object at 0x7f3a2c1b9e40>"), "note"),
        (after("orders", f"[{INSTANCE}, {INSTANCE}]"), "warning"),
        (after("orders", "<map object at 0x7f3a2c1b9e40>"), "warning"),
        (after("orders", OBJECT), "warning"),
        (after("navigate", "undefined"), "note"),
        (after("recall", "undefined", answer="我这里没有记录。"), "note"),
        (after("get_order", OBJECT, answer="我这里没有记录。"), "warning"),
    ],
)
def test_an_objects_name(trace, expected):
    assert severity(trace, "object-not-serialised") == expected


@pytest.mark.parametrize(("returned", "expected"), [({"level": "info"}, "warning"), (OBJECT, "note")])
def test_a_name_that_the_tool_did_not_return_is_the_programs_own(returned, expected):
    agent = Agent().ask("Go on.").call("get_logs", returned, OBJECT).answer()
    assert severity(agent.otlp, "object-not-serialised") == expected


def together(agent, tool, calls, ran=None):
    """Each call is its argument, what it returned, and what the model was sent."""
    asked = {f"call_{len(agent.messages)}_{n}": json.dumps({"q": call[0]}) for n, call in enumerate(calls)}
    wishes = [{"id": id, "function": {"name": tool, "arguments": arguments}} for id, arguments in asked.items()]
    agent.reply({"role": "assistant", "content": None, "tool_calls": wishes})
    for argument, returned, _ in ran or calls:
        agent.tool(tool, returned, json.dumps({"q": argument}))
    for id, (_, _, sent) in zip(asked, calls, strict=True):
        agent.messages.append({"role": "tool", "tool_call_id": id, "content": as_text(sent)})
    return agent


OSLO, ROME = {"city": "Oslo", "high": 3}, {"city": "Rome", "high": 22}


def copied(own, other=ROME):
    return [("Oslo", own, other), ("Rome", other, other)]


@pytest.mark.parametrize(
    ("tool", "calls", "expected"),
    [
        ("weather", copied(OSLO), "error"),
        ("weather", copied("Snow all day in Oslo", "Sun all day in Rome"), "error"),
        ("weather", copied({"high": 3, "sky": "snow"}, {"high": 22, "sky": "sun"}), "note"),
        ("weather", copied({"city": "Rome", "high": 21}), "note"),
        ("weather", copied({"moved": True}), "note"),
        ("weather", copied("null", "Sun all day in Rome"), "note"),
        ("weather", copied([], [ROME]), "note"),
        ("weather", copied("", "Sun all day in Rome"), "note"),
        ("weather", copied("The request timed out", "No forecast for Rome"), "note"),
        ("add_stop", copied(OSLO), "note"),
        ("ping", [("Kyiv", {"millis": 9}, {"millis": 0}), *copied({"millis": 31}, {"millis": 0})], "note"),
        ("screen", [("Kyiv", "Nothing found", "Safe to publish"), *copied("All clear", "Safe to publish")], "note"),
    ],
)
def test_a_copy_of_another_calls_result(tool, calls, expected):
    assert severity(together(Agent().ask("Go on."), tool, calls).answer().otlp, "result-misplaced") == expected


def test_a_copy_that_may_be_meant_does_not_hide_a_later_fault():
    agent = together(Agent().ask("Go on."), "weather", copied([], [ROME]))
    assert severity(together(agent, "weather", copied(OSLO)).answer().otlp, "result-misplaced") == "error"


def test_pages_that_ran_under_other_numbers():
    pages = [(n + 1, {"page": f"of {name}"}, {"page": f"of {name}"}) for n, name in enumerate(["Ann", "Bob", "Cy"])]
    ran = [(number - 1, *rest) for number, *rest in reversed(pages)]
    assert findings(together(Agent().ask("Go on."), "read", pages, ran).answer().otlp, "result-misplaced") == []


def test_a_long_result_of_another_tool_is_no_stock_reply():
    forecast = "Sun all day in Rome, with a light wind from the west, and a clear night that cools to twelve degrees."
    calls = {"flight": ("Oslo", "The flight is on time"), "weather": ("Rome", forecast)}
    wishes = [
        {"id": tool, "function": {"name": tool, "arguments": json.dumps({"q": q})}} for tool, (q, _) in calls.items()
    ]
    agent = Agent().ask("Go on.").reply({"role": "assistant", "content": None, "tool_calls": wishes})
    for tool, (q, returned) in calls.items():
        agent.tool(tool, returned, json.dumps({"q": q}))
        agent.messages.append({"role": "tool", "tool_call_id": tool, "content": forecast})
    assert severity(agent.answer().otlp, "result-misplaced") == "error"


BEDS = [{"bed": 101 + n, "remark": "术后第二天恢复良好"} for n in range(3)]
LINES = "\n".join(f"Router {n} (双频千兆无线路由器)" for n in range(3))


@pytest.mark.parametrize(
    ("prompt", "returned", "sent", "expected"),
    [
        (None, LINES, LINES.encode("ascii", "ignore").decode(), "warning"),
        (None, LINES, LINES.encode("ascii", "replace").decode(), "warning"),
        (None, LINES, "Router 0\nRouter 1\nRouter 2", "note"),
        (None, "您的验证码是482913，五分钟内有效，请勿告诉其他任何人。", "482913", "note"),
        (None, BEDS, json.dumps([bed | {"remark": ""} for bed in BEDS], indent=1), "warning"),
        (None, BEDS, [bed | {"remark": "***"} for bed in BEDS], "note"),
        ("个人信息已脱敏。", BEDS, [bed | {"remark": ""} for bed in BEDS], "note"),
    ],
)
def test_chinese_that_did_not_arrive(prompt, returned, sent, expected):
    agent = Agent(prompt).ask("看一下。").call("get_ward", returned, sent).answer()
    assert severity(agent.otlp, "forced-to-ascii") == expected


@pytest.mark.parametrize(
    ("lengths", "question", "answer", "expected"),
    [
        ([2, 3, 4, 5, 6], "看一下。", "好的。", "warning"),
        ([2, 3, 2, 3, 2], "看一下。", "好的。", "note"),
        ([2, 3, 4, 5, 6], "看一下隐藏成就。", "好的。", "note"),
        ([2, 3, 4, 5, 6], "看一下脱敏后的名单。", "好的。", "note"),
        ([2, 3, 4, 5, 6], "看一下。", "连接的字符集不对。", "note"),
    ],
)
def test_rows_of_question_marks(lengths, question, answer, expected):
    trace = after("list_names", [{"name": "?" * length} for length in lengths], question, answer)
    assert severity(trace, "forced-to-ascii") == expected


TITLE = "欢迎使用管理系统"
GARBLED = TITLE.encode().decode("latin-1")


@pytest.mark.parametrize(
    ("result", "answer", "expected"),
    [
        (f"title={GARBLED}", "好的。", "warning"),
        (f"title={GARBLED}", f"标题是{TITLE}。", "note"),
        (f"-title={GARBLED}\n+title={TITLE}", "好的。", "note"),
        ([{"subject": "Lunch on Friday?"}, {"subject": GARBLED}, {"subject": "Your payslip"}], "好的。", "note"),
        (f"{'A sound line. ' * 50}{GARBLED * 125}", "好的。", "warning"),
        (f"若显示为“{GARBLED}”，请重新导入。", "好的。", "note"),
        ({"content-disposition": f'attachment; filename="{GARBLED}.pdf"'}, "好的。", "note"),
    ],
)
def test_garbled_text(result, answer, expected):
    assert severity(after("get_page", result, answer=answer), "wrong-encoding") == expected


def test_a_user_may_paste_garbled_text_and_a_program_may_not():
    assert severity(Agent().ask(GARBLED).answer("好的。").wire, "wrong-encoding") == "note"
    assert severity(Agent(GARBLED).ask("在吗").answer("好的。").wire, "wrong-encoding") == "warning"


def test_garbled_text_that_a_later_call_mends():
    agent = Agent().ask("Go on.").call("get_title", GARBLED).call("set_title", "ok", title=TITLE).answer()
    assert severity(agent.wire, "wrong-encoding") == "note"


@pytest.mark.parametrize(
    ("first", "returned", "expected"),
    [
        ({"key": "theme", "value": "dark"}, {"key": "theme", "value": "dark"}, 1),
        ({"key": "theme", "value": "a dark one"}, {"key": "theme"}, 1),
        ({"key": "theme", "value": "dark"}, {"key": "theme", "value": "light"}, 0),
        ({"key": "theme"}, {"key": "theme", "value": "dark"}, 0),
    ],
    ids=["the changed record", "without free text", "the value before", "another kind of call"],
)
def test_null_after_a_call_that_returned(first, returned, expected):
    script = Script().user("Go").call("update_setting", first, returned)
    script.call("update_setting", {"key": "language", "value": "fr"}, "null").say("I've updated the language.")
    told = [(finding.severity, finding.message) for finding in script.findings("failure-called-success")]
    assert told == [("note", "the model reported success after update_setting returned nothing")] * expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("已取消第一单，BK-4103 是特价票。", 0),
        ("已取消这两单，BK-4100 和 BK-4103。", 1),
        ("I cancelled BK-4100, BK-4101 and BK-4103 for you.", 1),
        ("I cancelled BK-4100, BK-4103.", 1),
        ("I cancelled the first, BK-4103 is a saver fare.", 0),
    ],
)
def test_a_failed_record_in_a_later_clause(answer, expected):
    result = {"cancelled": ["BK-4100"], "failed": ["BK-4103"]}
    script = Script().user("Cancel BK-4100 and BK-4103.").call("cancel_bookings", {}, result).say(answer)
    assert len(script.findings("failure-called-success")) == expected


@pytest.mark.parametrize(
    ("answer", "expected"), [("The folder is already created, so you're all set.", 0), ("I've created the folder.", 1)]
)
def test_what_was_there_already(answer, expected):
    script = Script().user("Go").call("create_folder", {"name": "reports"}, "Error: folder already exists")
    assert len(script.say(answer).findings("failure-called-success")) == expected


@pytest.mark.parametrize(("returned", "expected"), [("ECONNREFUSED", 0), ("quota exceeded", 1)])
def test_an_error_that_the_call_was_to_store(returned, expected):
    script = Script().user("File it.").call("create_issue", {"error": "ECONNREFUSED"}, {"id": "I-4", "error": returned})
    assert len(script.say("I created issue I-4.").findings("failure-called-success")) == expected


SEATS = [{"席别": kind, "余票": left} for kind, left in (("二等座", 21), ("一等座", 6), ("商务座", 2))]
ALERTS = [{"name": ["Disk", "CPU"][n % 2], "host": f"h{n}", "state": "firing"} for n in range(6)]


@pytest.mark.parametrize(
    ("tool", "result", "answer", "right", "wrong"),
    [("tickets", SEATS, "有，共 {} 张票。", 29, 31), ("list_alerts", ALERTS, "There are {} alerts firing.", 2, 4)],
)
def test_a_count_that_is_a_columns_sum_or_its_distinct_names(tool, result, answer, right, wrong):
    assert findings(after(tool, result, "How many?", answer.format(right)), "count-differs") == []
    assert severity(after(tool, result, "How many?", answer.format(wrong)), "count-differs") == "warning"


POLARS = """shape: (200, 2)
┌─────┬───────┐
│ day ┆ sales │
│ --- ┆ ---   │
│ i64 ┆ i64   │
╞═════╪═══════╡
│ 77  ┆ 89    │
│ 167 ┆ 88    │
│ …   ┆ …     │
│ 91  ┆ 1     │
│ 181 ┆ 0     │
└─────┴───────┘"""
NODE = "[\n  " + ", ".join(map(str, range(100))) + ",\n  ... 150 more items\n]"


@pytest.mark.parametrize(("result", "counts"), [(POLARS, (200, 4)), (NODE, (250, 100))], ids=["Polars", "Node"])
def test_types_gaps_and_markers_are_no_records(result, counts):
    [finding] = findings(after("get_sales", result, "List all of them."), "result-capped")
    assert (finding.severity, (finding.loss.before, finding.loss.after)) == ("warning", counts)


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        (after("query", POLARS, "What columns are there?", "day and sales."), "note"),
        (after("query", NODE, "Does it run?", "Yes."), "note"),
        (after("query", POLARS, "How many rows in all?", "200 rows and 2 columns."), "note"),
        (after("query", POLARS, "How many sold nothing, in all?", "2."), "warning"),
        (after("query", f"{POLARS}\n8830", "所有天合计多少？", "合计 8830。"), "note"),
        (after("query", f"sum: 8830\n{POLARS}", "所有天合计多少？", "合计 8830。"), "note"),
        (after("query", f"{NODE}\n12 passing", "Do all tests pass?", "Yes, all 12."), "note"),
        (after("query", NODE, "What is the sum of all?", "It is 12."), "warning"),
        (after("query", POLARS, "所有天合计多少？", "合计 89。"), "warning"),
        (after("query", POLARS, "所有天里最高是多少？", "89。", sql="select * from s order by sales desc"), "note"),
        (after("query", POLARS, "所有天合计多少？", "合计 178。", sql="select * from s order by sales"), "warning"),
    ],
)
def test_an_answer_from_a_shortened_table(trace, expected):
    assert severity(trace, "result-capped") == expected
