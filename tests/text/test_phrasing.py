"""Excerpts."""

import json

import pytest

from unsilent.report.views.readable import readable
from unsilent.text.phrasing import tail


@pytest.mark.parametrize("times", [1, 2])
def test_the_end_of_a_text_never_starts_inside_an_escaped_letter(times):
    words = escaped = "The menu has 商务套餐😀013"
    for _ in range(times):
        escaped = json.dumps(escaped)[1:-1]
    shown = {readable(tail(escaped, chars)).removeprefix("...") for chars in range(3, len(escaped))}
    assert [ending for ending in shown if not words.endswith(ending)] == []
    assert {"013", "😀013", "餐😀013", "has 商务套餐😀013"} <= shown


def test_other_backslashes_move_nothing():
    assert tail(r"It is in C:\users\mei", 8) == r"...sers\mei"
