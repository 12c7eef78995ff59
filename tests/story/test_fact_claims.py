import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from storytelling import Script

from unsilent.story.facts import fact_claims
from unsilent.story.facts.numerals import figures_in


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$1,200.50, -$3 and USD 7", [1200.5, 3, 7]),
        ("1.234,56 € or 3.5k or 2 million or 99 cents", [1234.56, 3500, 2e6, 0.99]),
        ("两万五，两万零五，一百零八，十二，一亿二千万，三点五万", [25000, 20005, 108, 12, 1.2e8, 35000]),
        ("1万2，1.5万元，３２８元，三块五，8元5角2分", [12000, 15000, 328, 3.5, 8.52]),
        ("Price:$5，库存:12", [5, 12]),
        ("on 2024-05-17 at 10:30, v1.2.3, SO-12, 5/17", []),
    ],
)
def test_figures_are_read(text, values):
    assert [figure.value for figure in figures_in(text)] == pytest.approx(values)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("019.,$€元块万千十点两零角 k%-３约", max_size=30))
def test_any_text_gives_figures_that_stand_in_it(text):
    for figure in figures_in(text):
        assert figure.value >= 0
        assert len(text[figure.start : figure.end]) == len(figure.text)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 10**12))
def test_an_amount_is_read_back(cents):
    (figure,) = figures_in(f"It is ${cents / 100:,.2f}.")
    assert figure.is_money
    assert figure.equals(cents / 100)


@pytest.mark.parametrize("view", Script.VIEWS)
def test_supported_claims_carry_what_they_rest_on(view):
    orders = [{"id": "SO-7101", "price": 20.5}, {"id": "SO-7102", "price": 31}]
    said = "You have 2 orders. SO-7101 costs $20.50. Together they are $51.50."
    (story,) = Script().user("My orders?").call("list_orders", {}, orders).say(said).stories(view)
    claims = fact_claims(story)
    assert {(claim.verdict, claim.action) for claim in claims} == {("supported", story.actions[0])}
    excerpts = {claim.kind: claim.excerpt for claim in claims}
    assert "SO-7101" in excerpts.pop("id")
    assert excerpts == {
        "count": "2 records",
        "value": "SO-7101, price: 20.5",
        "figure": "$51.50 is the sum of price in 2 records",
    }


KEYS = st.sampled_from(["id", "name", "amount", "total", "status", "items", "available", "金额", ""])
SCALARS = st.sampled_from([None, True, 0, 3, -2.5, 1e308, 10**30, "", "SO-7101", "Lamp", "12.50", "[1", "已发货"])
RESULTS = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12)
WORDS = st.sampled_from(
    ["You have", "3", "0", "items", "SO-7101", "SO-7102", "Lamp is", "refund", "$9", "共", "笔", "\n"]
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(RESULTS, st.lists(WORDS, min_size=1, max_size=10))
def test_any_result_gives_claims_about_words_that_were_said(result, words):
    said = " ".join(words)
    (story,) = Script().user("Go").call("refund_items", {}, {"data": result}).say(said).stories("transcript")
    for claim in fact_claims(story):
        assert claim.words in said
        assert claim.verdict == "supported" or claim.reason


def test_a_number_in_capitals_is_read_wherever_it_stands():
    assert [figure.value for figure in figures_in("TWO bags, THIRTEEN coats and 5 hats")] == [2, 13, 5]
