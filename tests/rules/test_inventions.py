import json

import pytest
from secrets_made_up import mobile
from storytelling import Script
from support import Agent, findings, orders

TICKETS = [{"id": f"TK-20{n}", "title": title} for n, title in ((41, "Login fails"), (47, "Slow export"), (52, "Typo"))]
POLICY = "Returns are accepted within 30 days of delivery if the item is unused. Sale items cannot be returned."
POLICY_ZH = "商品签收后七天内可申请无理由退货，定制商品不支持退货。"


def answered(said, result=TICKETS, asked="What is open?", tool="search"):
    return Script().user(asked).call(tool, {"query": "open"}, result).say(said)


def found(script, rule):
    return [finding.severity for finding in script.findings(rule)]


@pytest.mark.parametrize("view", Script.VIEWS)
def test_an_id_of_its_siblings_shape_is_invented(view):
    (finding,) = answered("TK-2041 and TK-2049 are open. See TK-2049 first.").findings("id-invented", view)
    assert finding.message == "the reply names TK-2049, which the model was never shown"
    assert finding.cause == "TK-2049 is in no result, instruction or user message; TK-2041 is"


@pytest.mark.parametrize(
    ("said", "result"),
    [
        ("最急的是工单TK-2099，建议先处理。", TICKETS),
        ("最急的是ＴＫ－２０９９。", TICKETS),
        ("Booked! Your confirmation code is QX7R2M.", {"status": "booked"}),
        ("下单成功，订单号：202406180093。", {"ok": True}),
        ("快递单号是 SF1309948271，明天到。", {"status": "已发货"}),
        ("Your tracking number is 1Z999AA10198765784.", {"shipped": True}),
        ("The fix is in commit 4be91c7.", "a81f03d Fix the parser\n77c02be Add a test"),
        ("Invoice INV-2024-0193 is overdue.", "INV-2024-0117 paid\nINV-2024-0139 overdue"),
        ("The charge is ch_3PqL8zK2mN9xR4tY.", {"id": "ch_3NfA1bC7dE5gH2jK"}),
        ('{"reply": "Take TK-2099 first."}', TICKETS),
        ("| TK-2041 | open |\n| TK-2099 | open |", TICKETS),
    ],
)
def test_an_invented_id_is_found(said, result):
    assert found(answered(said, result), "id-invented") == ["warning"]


@pytest.mark.parametrize(
    "said",
    [
        "See tk2041, #2047 and TK_2052.",
        "Give me the ticket's id, for example TK-3310.",
        "请提供工单号（如 TK-3310）。",
        "TK-2042 is missing from the list.",
        "Try this:\n```python\nclose('TK-9001')\n```",
        '{"tk_2099_options": "none", "may_26_options": "none"}',
        "The code is SHA-256, the dates are ISO-8601, and the case is COVID-19.",
        "The ticket is from 2024-05-17, order 2024Q3.",
        "Your code is ~~~k2h4-77310.",
        "本月订单 128000 元。",
        "The ticket needs an RTX4090 or an A100.",
    ],
)
def test_what_is_no_invention_is_left_alone(said):
    assert found(answered(said), "id-invented") == []


def test_data_that_the_user_asked_to_be_made_up_is_no_invention():
    assert found(answered("TK-3001: Crash on save", asked="Make up a ticket like ours."), "id-invented") == []


def test_nothing_is_invented_where_the_recording_starts_midway():
    script = answered("TK-2099 is open.").user("Thanks").say("Do look at TK-2099.")
    assert len(script.findings("id-invented", "wire")) == 1
    assert script.findings("id-invented", "last request") == []


@pytest.mark.parametrize("view", Script.VIEWS)
def test_a_made_up_quotation_is_found(view):
    said = 'The policy says: "Customers may exchange any product for store credit at any time."'
    assert len(answered(said, POLICY).findings("quotation-invented", view)) == 1
    said = "条款里写得很清楚：“会员购买的任何物品均享受终身免费换新服务”。"
    assert len(answered(said, POLICY_ZH).findings("quotation-invented", view)) == 1


@pytest.mark.parametrize(
    ("said", "result"),
    [
        ('The policy says "returns are accepted within 30 days of delivery".', POLICY),
        ('The policy says "returns are accepted in 30 days... if the item is unused".', POLICY),
        ('You could write: "I would like to send this back for a full refund."', POLICY),
        ("政策规定：“未使用的商品可在送达后三十天内退货”。", POLICY),
        ("政策规定：“签收后七天内可申请无理由退货”。", POLICY_ZH),
    ],
)
def test_a_true_loose_or_translated_quotation_is_left_alone(said, result):
    assert found(answered(said, result), "quotation-invented") == []


SALES = {"march": 48200, "april": 53020, "size_bytes": 3145728000}


@pytest.mark.parametrize("said", ["The profit was $17,351.", "利润是 17,351 元。"])
def test_a_figure_from_nowhere_is_a_note(said):
    assert found(answered(said, SALES), "figure-unsupported") == ["note"]


@pytest.mark.parametrize(
    "said",
    [
        "Together $101,220.",
        "Up $4,820, or 10%.",
        "The mean is $50,610.",
        "四月约 5.3 万元。",
        "It takes 3,000 MiB.",
        "It may reach $77,351.",
    ],
)
def test_a_derived_or_hedged_figure_is_left_alone(said):
    assert found(answered(said, SALES), "figure-unsupported") == []


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize("cut", [json.dumps(TICKETS)[:-20], json.dumps(TICKETS) + "\n... [output truncated]"])
def test_an_id_after_a_cut_is_put_down_to_the_cut(cut, view):
    script = answered("Open: TK-2041, TK-2047 and TK-2060.", cut)
    (finding,) = script.findings("detail-beyond-cut", view)
    assert finding.message == "the reply gives TK-2060 from beyond a cut in the result of search"
    assert script.findings("id-invented", view) == []
    assert answered("Open: TK-2041 and TK-2047; the rest was cut.", cut).findings("detail-beyond-cut", view) == []


@pytest.mark.parametrize(
    ("names", "added", "honest", "marker"),
    [
        (["Ana Ruiz", "Ben Okafor", "Cleo Marsh"], "Dan Weiss", "Others: not shown", "[truncated: 9 more rows]"),
        (["王芳", "李建国", "赵敏"], "陈晓东", "其余未显示", "……（结果过长，已截断）"),
    ],
)
def test_a_list_that_goes_on_past_the_cut_is_found(names, added, honest, marker):
    table = "\n".join(["name,team,age", *(f"{name},sales,3{n}" for n, name in enumerate(names)), marker])
    for last, expected in ((added, ["warning"]), (honest, [])):
        said = "\n".join(f"- {name}" for name in [*names, last])
        assert found(answered(said, table), "detail-beyond-cut") == expected


@pytest.mark.parametrize(
    ("said", "result", "expected"),
    [
        ("Created issue #4812.", {"number": 4821}, ["warning"]),
        ("I see K7RPLW and nothing else.", {"bookings": ["K7RMQ2"]}, ["warning"]),
        ("The lamp (5530918274) is in.", {"item_id": "5530918001"}, ["warning"]),
        ("After this you may also get TS2345.", "error TS2304: x\nerror TS2322: y", []),
        ("邮政编码是 100080，股票代码 600519。", POLICY_ZH, []),
        ("Confirmation number: TK-204177-X", {"id": "TK-204177"}, []),
    ],
)
def test_codes_and_numbers_are_ids_where_the_results_make_them_so(said, result, expected):
    assert found(answered(said, result), "id-invented") == expected


def test_a_value_that_masking_would_hide_is_never_called_invented():
    assert found(answered(f"订单号是 {mobile(1)}。", {"ok": True}), "id-invented") == []
    assert found(answered("Your code is QX7R2M55.", {"token": "~~~K4B71"}), "id-invented") == []


def test_a_cut_that_only_the_ledger_counted_and_the_result_that_is_cited():
    agent = Agent().ask("List the orders.").call("list_orders", orders(50), sent=orders(20))
    [finding] = findings(agent.answer("The last one is ORD-1077.").otlp, "detail-beyond-cut")
    assert [evidence.path for evidence in finding.evidence][-1] == "tool_calls"


def test_a_filter_is_no_cut():
    overdue = [row for row in orders(50) if row["status"] == "overdue"]
    agent = Agent().ask("Which are overdue?").call("list_orders", orders(50), sent=overdue)
    assert findings(agent.answer("The last one is ORD-1077.").otlp, "id-invented")
