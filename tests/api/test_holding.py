import pytest

from unsilent.api.holding import MOST_HELD, Holder


def test_what_cannot_be_read_pushes_nothing_out():
    holder = Holder()
    kept = holder.made("good", 1, lambda held: held.runs.append("a run"))
    for number in range(MOST_HELD):
        with pytest.raises(ZeroDivisionError):
            holder.made(number, 1, lambda _: 1 / 0)
    holder.made("another", 1, lambda held: held.runs.append("a run"))
    assert (holder.get("good"), holder.get(0)) == (kept, None)
