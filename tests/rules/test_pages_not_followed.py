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
        ({"data": PAGE, "total_entries": 41}, 41),
        ({"data": PAGE, "Total-Rows": 42}, 42),
        ({"data": PAGE, "totalElements": 43}, 43),
        ({"data": PAGE, "has_more": True}, None),
        ({"data": PAGE, "meta": {"next_cursor": "abc"}}, None),
        ({"edges": PAGE, "pageInfo": {"hasNextPage": True}}, None),
        ({"list": PAGE, "page": 1, "totalPages": 3}, None),
        ({"列表": PAGE, "总数": 95}, 95),
        ({"startAt": 0, "total": 27, "issues": PAGE}, 27),
        ({"took": 4, "hits": {"total": {"value": 26}, "hits": PAGE}}, 26),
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


def test_an_answer_that_adds_up_the_page_is_about_the_whole_in_any_words():
    total = f"{sum(row['amount'] for row in PAGE):,.2f}"
    assert (
        only(run({"列表": PAGE, "总页数": 3, "当前页": 1}, "还差多少没收？", f"还差{total}元。"), RULE).severity
        == "warning"
    )


def test_a_link_to_the_next_page_may_be_followed_by_any_tool():
    link = "https://example.com/orders?page=2"
    agent = Agent().ask("How many orders are overdue?").call("search", {"count": 26, "next": link, "results": PAGE})
    assert (
        findings(agent.call("get", {"count": 26, "next": None, "results": orders(6, 21)}, url=link).answer().wire) == []
    )


def test_the_items_in_a_cart_are_not_its_rows():
    cart = {"lines": [{"sku": f"K-{n}00", "quantity": n} for n in (2, 3, 4, 5)], "total_items": 14}
    assert findings(run(cart)) == []


def test_a_web_search_always_has_more():
    hits = [{"url": f"https://example.com/{n}", "title": f"Jupiter's moons, part {n}"} for n in range(8)]
    agent = Agent().ask("How many moons has Jupiter?").call("web_search", {"hits": hits, "total_results": 1840000})
    assert only(agent.answer("95.").wire, RULE).severity == "note"
