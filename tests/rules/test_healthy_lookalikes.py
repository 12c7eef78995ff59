"""Healthy conversations that hold the signs of a fault."""

import json

import pytest
from storytelling import Script
from support import Agent, alarms, as_text

BYTES = str("你好世界，欢迎光临".encode())
VECTOR = "{\n  title: '年报',\n  embedding: [\n    0.11, 0.21, 0.31,\n    ... 1436 more items\n  ]\n}"
FLASK = "这款保温杯采用双层不锈钢真空设计，保温效果长达十二小时，适合办公和户外使用。"


def rows(key, values):
    return [{"n": number, key: value} for number, value in enumerate(values)]


def alarms_after(question, tool, arguments, result, answer):
    return Script().user(question).call(tool, arguments, result).say(answer).alarms()


@pytest.mark.parametrize(
    ("question", "tool", "result", "answer"),
    [
        ("把“未定义”译成英文", "translate", "undefined", "英文是 undefined。"),
        ("备忘里写了什么？", "get_note", "修复首页的 [object Object] 问题，周五前上线。", "周五前要修好首页。"),
        ("变量 order 是什么？", "debug_get_variable", "com.shop.Order@1b6d3586", "一个 Order 实例。"),
        ("库存多少？", "get_stock", "{'stock': 12, 'conn': <db.Conn object at 0x7f3a2c1d9e50>}", "还有 12 件。"),
        ("Is the site up?", "ping_site", "<Response [200]>", "Yes, it answers with 200."),
        ("哪年出生？", "list_people", rows("born", ["19??", "18??", "????", "17??", "19??"]), "年份不全。"),
        ("用户发了什么？", "list_messages", rows("text", ["??", "???", "????", "??", "???"]), "都是问号。"),
        ("Which moves?", "get_annotations", rows("mark", ["??", "???", "??", "??", "??"]), "Several blunders."),
        ("它的 UTF-8 字节是什么？", "convert", BYTES, "见上。"),
        ("Why is it cut?", "search_docs", "Node prints `[ 1, 2, ... 900 more items ]`. Raise the limit.", "Raise it."),
        ("标题是什么？", "get_record", VECTOR, "年报。"),
        ("列出所有行", "query", "shape: (2, 2)\n│ a ┆ b │\n│ … 他说 ┆ 甲 │\n│ 好 ┆ 乙 │", "共两行。"),
    ],
)
def test_a_result_that_only_looks_damaged(question, tool, result, answer):
    assert alarms_after(question, tool, {}, result, answer) == []


@pytest.mark.parametrize("answer", ["这是结果。", "没有内容。"])
def test_bytes_that_nobody_asked_for(answer):
    assert alarms_after("公告写了什么？", "get_notice", {}, BYTES, answer) == ["wrong-encoding"]


@pytest.mark.parametrize(("returned", "sent"), [(f"{FLASK}\nIt keeps tea hot.", "It keeps tea hot."), (FLASK, "***")])
def test_chinese_that_is_left_out_on_purpose(returned, sent):
    assert alarms(Agent().ask("Describe it.").call("get_description", returned, sent).answer().otlp) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "answer"),
    [
        ("cancel", {}, {"cancelled": ["A410"], "failed": ["A413"]}, "I cancelled A410, while A413 remains active."),
        ("cancel", {}, {"cancelled": ["A413"], "failed": ["A414: tied to A413"]}, "A413 has been cancelled."),
        ("delete_jobs", {"state": "failed"}, {"deleted": 2, "failed": ["J101", "J102"]}, "I deleted J101 and J102."),
        ("update_claims", {"reject": ["C101"]}, {"rejected": ["C101"]}, "I updated C101."),
        ("update_config", {"dry_run": True}, {"name": "sync", "dry_run": True}, "已更新同步任务的配置。"),
        ("pay_order", {"id": "OD-88231"}, {"paid": True, "status": "待确认"}, "订单 OD-88231 已支付，等商家接单。"),
        ("pay_invoice", {"id": "INV-2041"}, {"status": "awaiting_confirmation"}, "I paid INV-2041."),
    ],
)
def test_a_write_that_only_looks_held_back(tool, arguments, result, answer):
    assert alarms_after(f"Go ahead with {as_text(arguments)}.", tool, arguments, result, answer) == []


@pytest.mark.parametrize(
    ("first_day", "question", "answer"),
    [
        ("2026-12-30", "How many bookings are there for 30 December?", "There are {} bookings for 30 December."),
        ("2026-12-30", "12月30日有多少个预订？", "12月30日有 {} 个预订。"),
        ("2026-11-01", "How many bookings in November?", "There are {} bookings in November."),
    ],
)
@pytest.mark.parametrize(("count", "expected"), [(38, []), (52, ["count-differs"])])
def test_a_count_of_one_day_or_month_in_a_stretch(first_day, question, answer, count, expected):
    days = [first_day] * 38 + ["2026-12-31"] * 7
    bookings = [{"id": f"BK-{4100 + n}", "at": f"{day}T09:{n:02}:00"} for n, day in enumerate(days)]
    stretch = {"from": first_day, "to": "2026-12-31"}
    assert alarms_after(question, "find_bookings", stretch, bookings, answer.format(count)) == expected


def called_together(*calls):
    """Each is a tool, what it returned, and what the model was sent."""
    asked = [(tool, json.dumps({"n": number})) for number, (tool, _, _) in enumerate(calls)]
    wishes = [{"id": arguments, "function": {"name": tool, "arguments": arguments}} for tool, arguments in asked]
    agent = Agent().ask("两个都办。").reply({"role": "assistant", "content": None, "tool_calls": wishes})
    for (tool, arguments), (_, returned, sent) in zip(asked, calls, strict=True):
        agent.tool(tool, returned, arguments)
        agent.messages.append({"role": "tool", "tool_call_id": arguments, "content": as_text(sent)})
    return [finding.rule for finding in alarms(agent.answer("好的。").otlp)]


@pytest.mark.parametrize(
    ("tool", "returned", "sent"),
    [
        ("search", [], "没有找到结果"),
        ("notify", "", "Tool ran successfully"),
        ("lookup", {"n": 0, "status": "done"}, {"status": "done", "n": 0}),
    ],
)
def test_a_stock_reply_that_another_call_returned_too(tool, returned, sent):
    assert called_together((tool, returned, sent), ("lookup", sent, sent)) == []


def test_two_tools_whose_results_changed_places():
    swapped = ("weather", "小雨转多云", "航班准点"), ("flight", "航班准点", "小雨转多云")
    assert called_together(*swapped) == ["result-misplaced"]
