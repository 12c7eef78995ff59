import pytest
from storytelling import Script

RULE = "part-called-all"
ORDERS = [{"id": f"A{1000 + number}", "item": f"lamp {number}"} for number in range(10)]


def listed(asked, total=35):
    return Script().user(asked).call("list_orders", {}, {"total_count": total, "orders": ORDERS})


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize("answer", ["I checked all of your orders, and they are lamps.", "以上就是您的全部订单。"])
def test_one_warning_whether_or_not_a_loss_rule_gives_it(answer, view):
    assert listed("Is A1003 a lamp?").say(answer).alarms(view) == [RULE]
    script = listed("List all my orders.").say(answer)
    assert script.alarms(view) == ["pages-not-followed"]
    ((note,), (loss,)) = script.findings(RULE, view), script.findings("pages-not-followed", view)
    assert loss.evidence[0] in note.evidence


@pytest.mark.parametrize(
    ("total", "answer"),
    [
        (10, "Here are all your orders."),
        (35, "This is not the complete list."),
        (35, "Here are all the orders on the first page."),
        (35, "A1003 is a lamp."),
    ],
)
def test_nothing_lost_or_nothing_claimed(total, answer):
    assert listed("Is A1003 a lamp?", total).say(answer).findings(RULE) == []
