import pytest
from storytelling import Script


def reported(said, result, tool="refund_order", arguments=None):
    return Script().user("Please see to order SO-5512.").call(tool, arguments or {"order": "SO-5512"}, result).say(said)


def quoted(quote, answer, result, then="That is done."):
    script = Script().user("Move booking BK-881 to Friday.")
    script.call("get_booking", {"id": "BK-881"}, {"id": "BK-881", "night": "Thu", "payments": [{"amount": 300}]})
    paid = {"id": "BK-881", "night": "Fri", "payments": [{"amount": 300}, {"amount": result}]}
    return script.say(quote).user(answer).call("change_booking", {"id": "BK-881", "night": "Fri"}, paid).say(then)


def severities(script):
    return [finding.severity for finding in script.findings("amount-differs")]


@pytest.mark.parametrize("view", Script.VIEWS)
def test_the_finding_shows_both_amounts(view):
    script = reported("I have refunded $48.00 to your card.", {"ok": True, "refund_amount": -84.0})
    (finding,) = script.findings("amount-differs", view)
    assert finding.message == "the user was told $48.00, but refund_order recorded 84"
    assert (finding.severity, finding.tool) == ("warning", "refund_order")
    assert "refund_amount: -84.0" in [evidence.excerpt for evidence in finding.evidence]


@pytest.mark.parametrize(
    ("wrong", "right", "result"),
    [
        ("You'll get €45 back on your Visa.", "You'll get €54 back on your Visa.", {"refunded": "54.00"}),
        ("We charged 12,50 € for it.", "We charged 21,50 € for it.", {"charge": {"amount_cents": 2150}}),
        ("Refunded: USD 42.50", "Refunded: USD 24.50", {"amount": 2450, "currency": "usd"}),
        ("Your card was billed £1,200.", "Your card was billed £1,020.", "OK. Charged £1,020.00. Balance £1,200."),
        ("The refund of ₹2,00,000 is on its way.", "The refund of ₹1,20,000 is on its way.", {"amount": 120000}),
        ("Order placed! It comes to $61.", "Order placed! It comes to $67.40.", {"total": 67.4, "total_items": 61}),
        ("I've put $30 back in your wallet.", "I've put $35 back in your wallet.", {"data": {"amount": 35}}),
        ("已为您退款１２８元。", "已为您退款１８２元。", {"code": 0, "data": {"退款金额": 182}}),
        ("搞定了，给您退了两百块。", "搞定了，给您退了两百五十块。", {"refund_fee": 250}),
        ("已经从卡里扣了1.5万元。", "已经从卡里扣了1万2千元。", {"amount": 12000}),
        ("好啦，三块五已经原路退回。", "好啦，五块三已经原路退回。", {"amount_fen": 530}),
        ("退款成功，共计 99 元，三天内到账。", "退款成功，共计 89 元，三天内到账。", "退款成功，金额：89.00"),
        ("这次一共花了您 320 块钱。", "这次一共花了您 230 块钱。", {"实付": "¥230"}),
        ("约两万元已退回您的账户。", "约三万元已退回您的账户。", {"amount": 29650}),
    ],
)
def test_an_amount_in_any_currency_is_compared(wrong, right, result):
    assert severities(reported(wrong, result)) == ["warning"]
    assert severities(reported(right, result)) == []


def test_the_arguments_count_where_the_result_has_no_amount():
    sent = {"to": "Dana", "amount": 500}
    assert severities(reported("I sent Dana $50.", {"status": "ok"}, "transfer_money", sent)) == ["warning"]
    assert severities(reported("I sent Dana $500.", {"status": "ok"}, "transfer_money", sent)) == []


@pytest.mark.parametrize(
    ("said", "result"),
    [
        ("I refunded $20 for the mug and $15.50 for the cap.", {"amount": 35.5}),
        ("A refund of $35.50 is on its way.", {"refunds": [{"amount": 20}, {"amount": 15.5}]}),
        ("You are charged $40 per guest.", {"amount": 120}),
        ("Refunded. Your balance is now $310.", {"amount": 60, "balance": 310}),
        ("The bags are added, and the charge is $50.", {"total_bags": 3}),
        ("I refunded about $100.", {"amount": 97.2}),
        ("Refunded. If you return the lamp too, we would refund another $25.", {"amount": 60}),
        ("Refunded. Note that a late return is charged $5 a day.", {"amount": 60}),
        ("The refund of $100 less the $8 handling fee is on its way.", {"amount": 92}),
        ("已退款。下次改签需要收取 50 元手续费。", {"amount": 300}),
        ("已退款，商品 80 元，运费 10 元。", {"amount": 90}),
        ("The refund of $48 did not go through.", {"error": "declined", "amount": 84}),
    ],
)
def test_an_amount_that_fits_or_is_about_something_else_is_left_alone(said, result):
    assert severities(reported(said, result)) == []


def test_a_quote_that_the_user_accepted_counts():
    (finding,) = quoted("That is an extra charge of $40. Shall I?", "Yes please.", 80).findings("amount-differs")
    assert finding.cause == "the model gave this amount before the write"
    assert severities(quoted("需要补差价 40 元，可以吗？", "行，改吧", 80, "改好了。")) == ["warning"]
    assert severities(quoted("That is an extra charge of $80. Shall I?", "Yes please.", 80)) == []


def test_a_quote_does_not_count_once_the_user_changes_the_order():
    assert severities(quoted("That is an extra charge of $40. Shall I?", "Yes, but make it a suite.", 80)) == []


def test_a_wrong_quote_that_was_put_right_is_a_note_unless_the_user_lost_by_it():
    assert severities(quoted("You get a refund of $40. OK?", "OK", -80, "I refunded $80.")) == ["note"]
    assert severities(quoted("The charge is $40. OK?", "OK", 80, "I charged $80.")) == ["warning"]


def test_one_figure_may_cover_several_writes():
    def both(said):
        script = Script().user("Cancel both.").call("cancel_order", {"id": "SO-1001"}, {"refund": 20})
        return script.call("cancel_order", {"id": "SO-1002"}, {"refund": 30}).say(said)

    assert severities(both("Both are cancelled, with a refund of $50.")) == []
    assert severities(both("SO-1001: refund of $20.\nSO-1002 is cancelled too.")) == []
    (finding,) = both("Both are cancelled, with a refund of $70.").findings("amount-differs")
    assert finding.message == "the user was told $70, but cancel_order recorded 20 and 30"


@pytest.mark.parametrize(
    ("said", "tool", "arguments", "result"),
    [
        ("I sent €200.", "create_transfer", {"amount": 200, "currency": "EUR"}, {"amount": 216.4, "currency": "USD"}),
        ("Your card was charged $120.", "pay_invoice", {"id": "IN-9912"}, {"status": "paid", "processing_fee": 0.3}),
        ("Logged. You paid $12 for it.", "add_food", {"amount": 250, "unit": "g"}, {"ok": True}),
        ("Booked: $540 in total before tax.", "book_room", {"nights": 3}, {"total_price": 612}),
        ("Moved. An upgrade is an extra charge of $90. Shall I go ahead?", "change_seat", {"row": 4}, {"charge": 15}),
    ],
)
def test_unlike_amounts_are_not_compared(said, tool, arguments, result):
    assert severities(reported(said, result, tool, arguments)) == []
