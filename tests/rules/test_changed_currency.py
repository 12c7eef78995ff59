"""An amount that keeps its number and changes its currency."""

import pytest
from storytelling import Script

from unsilent.story.facts import fact_claims

LAMP = {"item": "Desk lamp", "price": 120, "currency": "USD"}
PARTS = [{"name": f"Part {letter}", "price": 20 + 7 * n, "currency": "EUR"} for n, letter in enumerate("ABCDEFGH")]


def told(result, said, asked="How much is it?", prompt=None):
    return Script(prompt).user(asked).call("get_price", {}, result).say(said)


def severities(script):
    return [finding.severity for finding in script.findings("value-misread")]


@pytest.mark.parametrize("view", Script.VIEWS)
def test_dollars_told_as_yuan(view):
    [finding] = told(LAMP, "台灯售价 120 元。", "多少钱？").findings("value-misread", view)
    assert (finding.severity, finding.tool) == ("note", "get_price")
    assert finding.message == 'the model may have changed the currency of an amount: "台灯售价 120 元。"'
    assert finding.cause == "the result has price: 120, currency: USD; 120 元 is that number in another currency"
    assert "price: 120, currency: USD" in [evidence.excerpt for evidence in finding.evidence]


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("{'single': 120, 'double': 180, 'currency': 'EUR'}", "A double room costs $180 per night."),
        ("The lamp costs 120 USD.", "台灯售价120元，需要下单吗？"),
        ({"summary": "售价 120 欧元"}, "售价 120 美元。"),
        ({"price_eur": 1200.5}, "It is $1,200.50."),
        ({"price": "£45"}, "It is 45 euros."),
        ({"价格": 120, "币种": "美元"}, "售价 120 元。"),
        ("item,price,currency\nLamp,120,JPY\nDesk,300,JPY\nChair,90,JPY", "台灯 120 元，桌子 300 元。"),
        ({"currency": "GBP", "lines": [{"amount": 60.11}, {"amount": 14}]}, "The first came to $60.11."),
        (PARTS, "Part C is $34."),
        (PARTS, "They are $34 and $41."),
    ],
)
def test_wherever_the_result_names_its_currency(result, said):
    assert severities(told(result, said)) == ["note"]


def test_the_sentence_is_not_marked_as_supported_too():
    [story] = told(PARTS, "Part C is $34.").stories()
    assert [(claim.kind, claim.verdict) for claim in fact_claims(story)] == [("currency", "guess")]


def test_a_conversation_gets_one_finding():
    assert severities(told(LAMP, "It is €120.").user("Again?").say("It is €120.")) == ["note"]


@pytest.mark.parametrize(
    "script",
    [
        *(told(LAMP, said) for said in ("It costs $120.", "120 美金。", "120 块。", "售价 120 元（美元）。")),
        *(told(LAMP, said) for said in ("约 864 元。", "At parity, that is €120.", "It is about €120.")),
        *(told(LAMP, said) for said in ("Is it €120?", "It is under €120.", "It is €110, and €120 with a bulb.")),
        *(told({"price": "¥1200"}, said) for said in ("1200 日元。", "1200 元。")),
        *(told({"price": 88, "currency": code}, "It is ¥88.") for code in ("JPY", "CNY", "RMB")),
        *(told({"price": 88, "currency": code}, "It is $88.") for code in ("CAD", "HKD", "MXN", "ARS", "USDT")),
        told({"price": 120, "currency": "TWD"}, "售價 120 元。"),
        told([LAMP, {**LAMP, "currency": "EUR"}], "It is €120."),
        told({"priceUsd": 75, "currency": "EUR"}, "It is $75."),
        told({"price": 95, "currency": "EUR", "stock": 120}, "Parking is $120."),
        told({"price": 120, "preferred_currency": "EUR"}, "It is $120."),
        told({"account": {"currency": "EUR"}, "product": {"price": 30}}, "It is $30."),
        told({"amount": 40, "currency": "EUR", "home": {"amount": 43.5}}, "It is $43.50."),
        told({"标题": "100美元面值礼品卡", "价格": 100}, "售价 100 元。"),
        told({"limit": 50, "unit": "pounds"}, "Heavier bags cost $50."),
        told({"currency": "USD", "price": 720}, "现在是 720 元。", "一百美元值多少"),
        told(LAMP, "Yes, €120 is enough.", "My budget is €120. Is it enough?"),
        told(LAMP, "120 元不够。", "一百二十元够吗"),
    ],
)
def test_left_alone(script):
    assert severities(script) == []
