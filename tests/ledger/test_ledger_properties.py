"""For any rows that differ, in any shape, the ledger names exactly the records removed."""

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from shapes import SHAPES

from unsilent.ledger.match import WHOLE, Matcher
from unsilent.ledger.split import split_records
from unsilent.text.folding import shared_prefix

seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)

WORDS = [
    "paid",
    "open",
    "Ana",
    "Ana Silva",
    "Cobalt & Sons",
    "O'Neil",
    'the "big" one',
    "north",
    "北京",
    "张伟",
    "张伟明",
]
CLAUSES = ["The pump was late.", "Stock ran low, again.", "No fault was found.", "冷柜温度偏高。", "灭火器已过期。"]
COLUMNS = {
    "id": st.integers(1, 300).map("doc-{}".format),
    "number": st.integers(1, 2000),
    "store": st.integers(1, 4),
    "month": st.integers(1, 12),
    "change": st.integers(-3, 3),
    "amount": st.integers(1, 500_000).map(lambda cents: cents / 100),
    "day": st.integers(1, 28).map("2026-03-{:02d}".format),
    "owner": st.sampled_from(WORDS),
    "状态": st.sampled_from(WORDS),
    "note": st.lists(st.sampled_from(CLAUSES), min_size=1, max_size=6).map(" ".join),
}
shapes = st.sampled_from(sorted(SHAPES))


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(sorted(COLUMNS)), min_size=2, max_size=5, unique=True))
    rows = draw(st.lists(st.tuples(*(COLUMNS[name] for name in names)), min_size=3, max_size=30, unique=True))
    return [dict(zip(names, row, strict=True)) for row in rows]


def arrived(rows, written_as, sent):
    collection = split_records(SHAPES[written_as](rows))[0]
    assert len(collection.records) == len(rows)
    assert len({record.label for record in collection.records}) == len(rows)
    return {number for number, fate in enumerate(Matcher(collection).account(sent).fates) if fate == WHOLE}


@seeded
@given(tables(), shapes, shapes, st.data())
def test_exactly_the_removed_records_are_missing(rows, written_as, sent_as, data):
    kept = data.draw(st.lists(st.sampled_from(range(len(rows))), min_size=1, max_size=len(rows) - 1, unique=True))
    found = arrived(rows, written_as, SHAPES[sent_as]([rows[number] for number in kept]))
    assert found == set(kept)


@seeded
@given(tables(), shapes, shapes, st.data())
def test_reformatting_reordering_and_renaming_lose_nothing(rows, written_as, sent_as, data):
    names = data.draw(st.permutations(list(rows[0])))
    suffix = data.draw(st.sampled_from(["", "_new"]))
    sent = [{name + suffix: row[name] for name in names} for row in data.draw(st.permutations(rows))]
    assert arrived(rows, written_as, SHAPES[sent_as](sent)) == set(range(len(rows)))


@seeded
@given(tables(), shapes, st.sampled_from(["json", "repr", "json lines", "csv", "markdown", "yaml", "xml"]), st.data())
def test_a_slice_loses_the_records_after_it_and_one_may_count_either_way(rows, written_as, sent_as, data):
    text = SHAPES[sent_as](rows)
    whole = data.draw(st.integers(2, len(rows) - 1))
    start, end = (shared_prefix(text, SHAPES[sent_as](rows[:n])) for n in (whole, whole + 1))
    cut = data.draw(st.integers(start, end - 1))
    assume(not text[cut - 1 : cut + 1].isdigit())  # the start of 27 is 2, which may be another row's whole value
    found = arrived(rows, written_as, text[:cut])
    assert found - {whole} == set(range(whole))


PIECES = [
    *"[]{}(),:=\"'\n|<>/\\-# \t",
    "a",
    "Row(",
    "12",
    "- a: ",
    "<td>",
    "</",
    "中",
    "\\u",
    "&amp;",
    "\ud83d",
    "\x00",
]


@seeded
@given(*[st.lists(st.sampled_from(PIECES), max_size=60).map("".join)] * 2)
def test_any_text_splits_and_is_accounted_for(text, other):
    for collection in split_records(text):
        assert len(Matcher(collection).account(other).fates) == len(collection.records) > 0
