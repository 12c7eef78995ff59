import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.context import numbered

ORDERS = [{"item": "纸张", "amount": 3}, {"item": "lamps", "amount": 4}, "a note"]


def test_coverage_gives_the_records_that_are_cited():
    block = numbered(ORDERS, language="zh")
    first, _, third = block.records
    assert str(block).startswith(f'[{first}] {{"item": "纸张", "amount": 3}}\n')
    assert str(block).endswith("编号。")
    wide = "".join(chr(ord(char) + 0xFEE0) for char in third)
    found = block.coverage(f"见{first.lower()}和【{wide}】，还有 [A2AA2A]")
    assert (found.cited, found.uncited, found.share) == ((ORDERS[0], "a note"), (ORDERS[1],), 2 / 3)
    assert str(found) == "the answer cites 2 of 3 records, and 1 id that no record has"


def test_an_id_follows_from_its_record():
    assert list(numbered(ORDERS[1:]).records) == list(numbered(ORDERS).records)[1:]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.text(max_size=3)))
def test_every_record_has_an_id_of_its_own_that_is_read_back(records):
    block = numbered(records)
    assert list(block.coverage(block.text).cited) == records


@pytest.mark.parametrize("records", ["a text", {"a": 1}, [object()]])
def test_what_is_no_list_of_records_is_refused(records):
    with pytest.raises(TypeError, match="numbered"):
        numbered(records)
