import gzip
import json
import zlib

import brotli
import pytest
from backports import zstd
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.recorder.probe.hooks.http import bodies
from unsilent.recorder.probe.hooks.http.endings import ANSWERED, ENDED, OPEN, has_ended, is_answered
from unsilent.recorder.probe.hooks.http.lines import UrgentLines

QUICK = settings(derandomize=True, max_examples=100, deadline=None, database=None)
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


@pytest.mark.parametrize(
    ("state", "line"),
    [
        (ENDED, "data: [DONE]"),
        (ENDED, 'data:{"type":"message_stop"}'),
        (ENDED, 'data: {"response": {"error": null}, "type": "response.incomplete"}'),
        (ENDED, '{"done":true}'),
        (ENDED, 'data: {"content":"","stop":true}'),
        (ENDED, 'data: {"jsonrpc":"2.0","id":1,"result":{}}'),
        (ANSWERED, 'data: {"choices":[{"finish_reason":"tool_calls"}]}'),
        (ANSWERED, 'data: {"candidates":[{"finishReason":"STOP"}]}'),
        (ANSWERED, 'data: {"choices":[{"finish_reason":"length"}]}'),
        (ANSWERED, 'data:{"output":{"finish_reason":"stop"}}'),
        (ANSWERED, 'data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}'),
        (ANSWERED, 'data: {"error":{"message":"overloaded"}}'),
        (ANSWERED, '\0\0\0\x7f:event-type\7\0\vmessageStop{"stopReason":"end_turn"}\1\2'),
        (OPEN, "event: message_stop"),
        (OPEN, 'data:{"output":{"choices":[{"finish_reason":"null"}]}}'),
        (OPEN, 'data: {"choices":[{"delta":{"content":"data: [DONE]"},"finish_reason":null}]}'),
        (OPEN, 'data: {"type":"content_block_delta","delta":{"text":"message_stop"}}'),
        (OPEN, '{"message":{"tool_calls":[{"function":{"arguments":{"done":true}}}]},"done":false}'),
        (OPEN, 'data: {"type":"response.created","response":{"error":null}}'),
        (OPEN, 'data: {"jsonrpc":"2.0","method":"notifications/progress"}'),
    ],
)
def test_the_end_of_a_stream_is_seen_wherever_the_chunks_end(state, line):
    data = f": ping\n\n{line}\n".encode()
    for cut in range(len(data)):
        lines = UrgentLines()
        assert [has_ended(lines.feed(piece)) for piece in (data[:cut], data[cut:])] == [False, state == ENDED]
    assert is_answered(data) == is_answered(data[:-1]) == (state != OPEN)


@QUICK
@given(st.text())
def test_the_models_words_never_end_a_stream(text):
    words = f'{text}\ndata: [DONE]\n{{"done":true}}{text}"finish_reason":"stop"'
    assert not is_answered(json.dumps({"message": {"content": words}}, ensure_ascii=False).encode())


@QUICK
@given(st.binary(max_size=200), st.lists(st.sampled_from(list(PACKERS)), max_size=2), st.integers(1, 40))
def test_encodings_are_undone_in_pieces_of_any_size(plain, encodings, size):
    packed, body = plain, bodies.Body("response", ", ".join([*encodings, "identity"]))
    for name in encodings:
        packed = PACKERS[name](packed)
    for start in range(0, len(packed), size):
        body.add(packed[start : start + size])
    assert (body.so_far(), body.problem) == (plain, "")


def test_a_body_that_cannot_be_kept_says_why(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BODY_BYTES", 5)
    for encoding, reason in (("gzip", "could not be decoded from `gzip`"), (None, "more than 5 bytes")):
        body = bodies.Body("response", encoding)
        body.add(b"not gzip")
        body.add(b"a")
        assert (body.so_far(), reason in body.problem) == (b"", True)


@QUICK
@given(st.lists(st.floats(0.1, 9), min_size=12, max_size=20), st.sampled_from([None, 2]))
def test_only_vectors_are_left_out(vector, indent):
    def response(numbers, base64):
        return {
            "texts": ["see [1 and more", "[2]"],
            "data": [{"embedding": base64}, {"embedding": numbers}, {"values": numbers}],
            "embeddings": [numbers, numbers],
            "usage": {"prompt_tokens": 7},
        }

    sent = json.dumps(response(vector, "AAAA" * 20), indent=indent).encode()
    assert json.loads(bodies.without_vectors(sent)) == response([], "")


def test_many_openings_of_a_vector_take_linear_time():
    """In quadratic time, this would take minutes."""
    body = b'[1"' * 100_000 + b"x" * 30_000_000 + b"]"
    assert bodies.without_vectors(body) == body
