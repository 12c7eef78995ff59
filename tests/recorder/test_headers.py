import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.recorder.probe.headers import tags_from, trace_from

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def test_our_own_headers_outrank_the_common_ones_unless_blank():
    headers = {"x-unsilent-user": " 张三 ", "x-user-id": "7", "x-unsilent-session": " ", "x-session-id": "s1"}
    assert tags_from(headers.get) == {"user": "张三", "session": "s1"}
    assert tags_from({"x-request-id": "r", "x-unsilent-release": "v2"}.get) == {"request_id": "r", "release": "v2"}


@pytest.mark.parametrize(
    ("value", "trace"),
    [
        (f"00-{TRACE}-00f067aa0ba902b7-01", TRACE),
        (f"01-{TRACE}-00f067aa0ba902b7-01-more", TRACE),
        (f"00-{TRACE}-00f067aa0ba902b7-01-more", None),
        (f"ff-{TRACE}-00f067aa0ba902b7-01", None),
        (f"00-{'0' * 32}-00f067aa0ba902b7-01", None),
        (f"00-{TRACE}-{'0' * 16}-01", None),
        (f"00-{TRACE[:9]}g{TRACE[10:]}-00f067aa0ba902b7-01", None),
        ("", None),
        (None, None),
    ],
)
def test_traceparent(value, trace):
    assert trace_from(value) == trace


@settings(derandomize=True, max_examples=100)
@given(st.text("0af-g ", min_size=32, max_size=32))
def test_only_hexadecimal_ids_that_are_not_zero_are_traces(text):
    is_valid = set(text) <= set("0af") and set(text) != {"0"}
    assert trace_from(f"00-{text}-00f067aa0ba902b7-01") == (text if is_valid else None)
