"""Times as people type them."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import in_zone

from unsilent.text.local_time import duration, local_time, read_period

SHANGHAI, NEW_YORK = "CST-8", "EST5EDT,M3.2.0,M11.1.0"
HOUR = 3600


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2026-12-25T09:30+08:00")


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("2026-12-24", "24T00:00", "25T00:00"),
        ("2026/12/24", "24T00:00", "25T00:00"),
        ("2026年12月24日", "24T00:00", "25T00:00"),
        ("2026-12-24 22:00", "24T22:00", None),
        ("2026-12-24T22:00:30.5", "24T22:00:30.500", None),
        ("2026-12-24T22:00Z", "25T06:00", None),
        ("2026-12-24T22:00:00-05:00", "25T11:00", None),
        ("2026-12-24 22:00 +0530", "25T00:30", None),
        ("9:00", "25T09:00", None),
        ("22:00", "24T22:00", None),
        ("２２：００", "24T22:00", None),
        ("90m", "25T08:00", None),
        ("2h", "25T07:30", None),
        ("1.5 hours ago", "25T08:00", None),
        ("3d", "22T09:30", None),
        ("now", "25T09:30", None),
        ("today", "25T00:00", "26T00:00"),
        (" Yesterday ", "24T00:00", "25T00:00"),
        ("yesterday 22:00", "24T22:00", None),
        ("last night", "24T18:00", "25T06:00"),
        ("last night 23:15", "24T23:15", None),
        ("last night 1:00", "25T01:00", None),
        ("今天", "25T00:00", "26T00:00"),
        ("昨天", "24T00:00", "25T00:00"),
        ("前天", "23T00:00", "24T00:00"),
        ("昨晚", "24T18:00", "25T06:00"),
        ("昨天晚上10点半", "24T22:30", None),
        ("昨晚12点", "25T00:00", None),
        ("昨天14点5分", "24T14:05", None),
        ("2小时前", "25T07:30", None),
        ("两个小时前", "25T07:30", None),
        ("半小时前", "25T09:00", None),
        ("3天前", "22T09:30", None),
    ],
)
def test_a_time_is_local(monkeypatch, typed, start, end):
    with in_zone(monkeypatch, SHANGHAI):
        assert read_period(typed, NOW) == (at(f"2026-12-{start}+08:00"), at(f"2026-12-{end or start}+08:00"))


@pytest.mark.parametrize(("typed", "expected"), [("23:00", "20T23:00"), ("02:00", "21T02:00")])
def test_a_bare_time_that_ends_a_period_follows_its_start(monkeypatch, typed, expected):
    with in_zone(monkeypatch, SHANGHAI):
        assert read_period(typed, NOW, after=at("2026-12-20T22:00+08:00"))[1] == at(f"2026-12-{expected}+08:00")


@pytest.mark.parametrize(
    ("typed", "now", "start", "hours"),
    [
        ("yesterday", "2026-03-09T00:30-04:00", "2026-03-08T00:00-05:00", 23),
        ("yesterday", "2026-11-02T23:30-05:00", "2026-11-01T00:00-04:00", 25),
        ("last night", "2026-11-01T09:00-05:00", "2026-10-31T18:00-04:00", 13),
        ("2026-07-01 12:00", "2026-12-01T09:00-05:00", "2026-07-01T12:00-04:00", 0),
        ("2026-11-01 01:30", "2026-12-01T09:00-05:00", "2026-11-01T01:30-04:00", 1),
    ],
)
def test_the_clocks_change(monkeypatch, typed, now, start, hours):
    with in_zone(monkeypatch, NEW_YORK):
        assert read_period(typed, at(now)) == (at(start), at(start) + hours * HOUR)


@pytest.mark.parametrize("typed", ["", "soon", "12/24", "22", "2026-02-30", "25:00", "22:00Z", "-2h", "0000-01-01"])
def test_a_bad_time_gets_examples(typed):
    with pytest.raises(ValueError, match="expected one such as 2026-12-24"):
        read_period(typed, NOW)


_WORDS = [
    "2026",
    "9999",
    "0001",
    "-",
    "12",
    "31",
    "01",
    " ",
    ":",
    "T",
    "z",
    "+",
    ".",
    "h",
    "昨晚",
    "点",
    "半",
    "前",
    "٣",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(_WORDS) | st.text(max_size=2), max_size=9).map("".join))
def test_any_text_is_a_period_or_a_clear_error(typed):
    try:
        start, end = read_period(typed, NOW)
    except ValueError as error:
        assert "expected one such as" in str(error)
    else:
        assert start <= end


def test_a_time_that_is_shown_can_be_typed(monkeypatch):
    @settings(derandomize=True, deadline=None)
    @given(st.integers(10**9, 2 * 10**9))
    def holds(moment):
        assert moment in read_period(local_time(moment), NOW)

    with in_zone(monkeypatch, NEW_YORK):
        holds()


def test_durations():
    shown = [duration(seconds) for seconds in (0.0124, 0.9999, 59.99, 61, 3599.9, 90000)]
    assert shown == ["12ms", "1.0s", "1m00s", "1m01s", "1h00m", "25h00m"]
