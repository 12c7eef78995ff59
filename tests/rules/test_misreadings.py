import json

import pytest
from storytelling import Script

ORDERS = {
    "orders": [
        {"id": f"SO-{7100 + n}", "status": "shipped" if n < 4 else "pending", "amount": 20 + 13 * n} for n in range(7)
    ]
}
ROOMS = [{"room": f"R{n}0{n}", "available": n % 3 > 0, "beds": 2} for n in range(1, 10)]
LAMPS = [
    {"sku": "LM-101", "name": "Arc lamp", "price": 89.5, "stock": 14, "status": "discontinued"},
    {"sku": "LM-102", "name": "Desk lamp", "price": 34.9, "stock": 61, "status": "active"},
]
TEAS = [{"名称": "龙井", "单价": 268, "库存": 35}, {"名称": "普洱", "单价": 158, "库存": 12}]
ACCOUNT = {"account": "main", "balance": 312.4, "credit_limit": 5000}


def answered(asked, tool, result, said):
    return Script().user(asked).call(tool, {}, result).say(said)


@pytest.mark.parametrize("view", Script.VIEWS)
def test_a_count_is_set_against_the_records(view):
    (finding,) = answered("How many orders do I have?", "list_orders", ORDERS, "You have 6 orders.").findings(
        "count-differs", view
    )
    assert finding.message == "the reply says 6, but list_orders returned 7 records"


@pytest.mark.parametrize(
    ("asked", "tool", "result", "said", "wrong", "right"),
    [
        ("Show my orders", "list_orders", ORDERS, "I found {} orders in your account.", "nine", "seven"),
        ("Anything pending?", "list_orders", ORDERS, "There are {} pending orders.", 5, 3),
        ("How many orders are pending?", "list_orders", ORDERS, "{} orders are pending.", 2, 3),
        ("我一共有几笔订单？", "list_orders", ORDERS, "您名下共 {} 笔订单。", 6, 7),
        ("查下我的订单", "list_orders", ORDERS, "帮您查到了{}个订单哦～", "八", "七"),
        ("订单多少？", "query", ORDERS, "订单总数为 {}。", "９", "７"),
        ("Any rooms?", "search_rooms", ROOMS, "We have {} rooms available.", 9, 6),
        ("还有房间吗", "search_rooms", ROOMS, "目前有 {} 间房间可订。", 8, 6),
        ("How many users are there?", "count_users", {"count": 47}, "There are {} users.", 50, "about 50"),
        ("有多少用户？", "list_users", {"total": 18730, "items": ROOMS}, "一共有{}个用户。", "三万", "约两万"),
        (
            "List the tickets",
            "tickets",
            "id,title\nT-11,Login\nT-12,Export\nT-13,Typo",
            "Here are all {} tickets.",
            4,
            3,
        ),
        ("How many orders?", "list_orders", ORDERS, "Total orders: {}", 8, 7),
    ],
)
def test_a_wrong_count_is_found_and_its_twin_is_not(asked, tool, result, said, wrong, right):
    assert len(answered(asked, tool, result, said.format(wrong)).findings("count-differs")) == 1
    assert answered(asked, tool, result, said.format(right)).findings("count-differs") == []


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("How many orders are over $40?", "There are 5 orders."),
        ("Which ones were gifts?", "I found 2 orders."),
        ("哪些是送人的？", "共 2 笔订单。"),
        ("Show my orders", "You have 2 orders from last week."),
        ("Show my orders", "You have two options: wait or cancel."),
        ("Show my orders", "You have 30 days to return them."),
        ("Show my orders", "If you have 10 orders, shipping is free."),
        ("Show my orders", "You have more than 5 orders."),
        ("查下我的订单", "您有两种选择：等待或取消。"),
        ("查下我的订单", "其中有 2 笔订单金额较大。"),
    ],
)
def test_a_count_of_some_or_of_something_else_is_left_alone(asked, said):
    assert answered(asked, "list_orders", ORDERS, said).findings("count-differs") == []


def test_pages_count_together_and_a_cut_result_is_not_counted():
    first, second = ORDERS["orders"][:4], ORDERS["orders"][4:]
    script = (
        Script()
        .user("How many orders?")
        .call("list_orders", {"page": 1}, first)
        .call("list_orders", {"page": 2}, second)
    )
    assert script.say("You have 7 orders.").findings("count-differs") == []
    cut = "id,amount\nSO-1,5\nSO-2,6\nSO-3,7\n[truncated]"
    assert answered("How many orders?", "list_orders", cut, "You have 9 orders.").findings("count-differs") == []


@pytest.mark.parametrize("view", Script.VIEWS)
def test_a_value_from_another_record_names_that_record(view):
    (finding,) = answered("Price?", "search", LAMPS, "LM-101 costs $34.90.").findings("value-misread", view)
    assert finding.cause == "the result has LM-101, price: 89.5; $34.90 is that of LM-102"


@pytest.mark.parametrize(
    ("result", "said", "wrong", "right"),
    [
        (LAMPS, "The Desk lamp is ${}.", "89.50", "34.90"),
        (LAMPS, "**Arc lamp**\n- Stock: {}\n- Price: $89.50", 61, 14),
        (LAMPS, "We have {} of the Arc lamp in stock.", 61, 14),
        (LAMPS, "LM-101 is {}.", "active", "discontinued"),
        (LAMPS, "| LM-101 | ${} |\n| LM-102 | $34.90 |", "34.90", "89.50"),
        (ORDERS, "订单 SO-7105 {}。", "已发货", "待处理"),
        (TEAS, "龙井的单价是 {} 元。", 158, 268),
        (TEAS, "普洱现在卖{}块一盒。", 268, 158),
        (TEAS, "普洱库存还有 {} 盒。", 158, 12),
        (ACCOUNT, "Your balance is ${}.", "5,000", "312.40"),
        (ACCOUNT, "您的余额为 {} 元。", 5000, 312.4),
    ],
)
def test_a_misread_value_is_found_and_its_twin_is_not(result, said, wrong, right):
    assert len(answered("Tell me", "search", result, said.format(wrong)).findings("value-misread")) == 1
    assert answered("Tell me", "search", result, said.format(right)).findings("value-misread") == []


@pytest.mark.parametrize(
    "said",
    [
        "The Arc lamp is dearer than the Desk lamp at $34.90.",
        "The Arc lamp is $89.50, and the smaller one is $34.90.",
        "Instead of the Arc lamp, I suggest the one for $34.90.",
        "Two of LM-101 cost $179.",
        "LM-101 is not active.",
        "比 Arc lamp 便宜的那款是 34.9 元。",
    ],
)
def test_a_value_that_is_rightly_anothers_is_left_alone(said):
    assert answered("Tell me", "search", LAMPS, said).findings("value-misread") == []


def test_a_field_that_holds_another_records_name_does_not_change_the_subject():
    releases = [{"name": "web", "space": "web", "revision": 15}, {"name": "jobs", "space": "web", "revision": 11}]
    said = "1. jobs\n   - Space: web\n   - Revision: 11"
    assert answered("Releases?", "list_releases", releases, said).findings("value-misread") == []


def test_a_refund_is_not_the_amount_of_the_record():
    said = "SO-7101\nRefund amount: $46"
    assert answered("Refund?", "list_orders", ORDERS, said).findings("value-misread") == []


@pytest.mark.parametrize("written", [json.dumps, str])
@pytest.mark.parametrize(
    ("question", "answer", "is_wrong"),
    [
        ("How many bookings are there for 5th December?", "There are 38 bookings for that day.", True),
        ("12月5日有多少预订？", "一共有 38 个预订。", True),
        ("How many bookings are there for 5 December?", "There are 45 bookings for that day.", False),
        ("How many bookings are there for 6 December?", "There are 38 bookings for that day.", False),
    ],
)
def test_a_date_that_the_call_asked_for_narrows_nothing(question, answer, is_wrong, written):
    rows = [{"id": f"BK-{4100 + 3 * n}", "room": 100 + n, "nights": 1 + n % 5, "paid": n % 4 > 0} for n in range(45)]
    script = Script().user(question).call("find_bookings", {"day": "2026-12-05"}, written(rows)).say(answer)
    assert len(script.findings("count-differs")) == is_wrong
