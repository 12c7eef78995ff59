import pytest
from shapes import SHAPES
from support import Agent, findings, only, orders

RULE = "pages-not-followed"
PAGE = orders(20)


def run(result, question="How many orders are overdue?", answer="Seven of them.", **arguments):
    return Agent().ask(question).call("list_orders", result, **arguments).answer(answer).wire


@pytest.mark.parametrize(
    ("result", "total"),
    [
        ({"items": PAGE, "total": 50, "page": 1}, 50),
        ({"data": PAGE, "has_more": True}, None),
        ({"data": PAGE, "meta": {"next_cursor": "abc"}}, None),
        ({"edges": PAGE, "pageInfo": {"hasNextPage": True}}, None),
        ({"list": PAGE, "page": 1, "totalPages": 3}, None),
        ({"列表": PAGE, "总数": 95}, 95),
        ("Showing 1-20 of 64 results\n" + SHAPES["markdown"](PAGE), 64),
        (SHAPES["csv"](PAGE) + "第 1/4 页", None),
    ],
)
def test_each_way_to_say_that_there_is_more(result, total):
    found = only(run(result), RULE)
    assert (found.severity, found.loss.kind, found.loss.before, found.loss.after) == (
        "warning",
        "pagination",
        total,
        20,
    )


@pytest.mark.parametrize(
    "details",
    [
        {"question": "What is the status of ORD-1003?"},
        {"question": "Show me the latest 3 orders."},
        {"question": "How many orders are there?", "answer": "There are 50."},
        {"answer": "Seven on the first page; shall I go on?"},
        {"question": "Which order is the cheapest?", "sort": "amount"},
    ],
)
def test_one_page_is_often_enough(details):
    assert only(run({"items": PAGE, "total": 50, "has_more": True}, **details), RULE).severity == "note"


def test_pages_that_were_followed_count_together():
    agent = Agent().ask("How many orders are overdue?")
    for offset in (0, 20):
        agent.call("list_orders", {"items": orders(20, offset), "total": 50, "offset": offset}, offset=offset)
    assert only(agent.answer().wire, RULE).loss.after == 40
    agent.messages.pop(), agent.wire.pop()
    agent.call("list_orders", {"items": orders(10, 40), "total": 50, "offset": 40}, offset=40)
    assert findings(agent.answer().wire) == []


@pytest.mark.parametrize(
    "result",
    [
        {"items": PAGE, "total": round(sum(row["amount"] for row in PAGE))},
        {"items": PAGE[:3], "total": 120},
        {"items": PAGE, "total": 20, "next_cursor": None},
        [{**row, "note": "showing 10 of 250"} for row in PAGE],
    ],
    ids=["a sum of money", "a small invoice", "the last page", "words in the data"],
)
def test_what_only_looks_like_paging(result):
    assert findings(run(result)) == []
