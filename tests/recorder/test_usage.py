import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.recorder.probe.usage import UsageFilter, with_usage

QUICK = settings(derandomize=True, max_examples=150, deadline=None, database=None)
PATH = "/v1/chat/completions"
HIDDEN = [{"choices": [], "usage": {"prompt_tokens": 9}}, {"choices": None, "usage": {"total_tokens": 1}}]
SHOWN = [
    {"choices": [{"delta": {"content": '订单 "choices":[] \u2028'}}], "usage": None},
    {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 9}},
    {"choices": [], "prompt_filter_results": []},
    {"error": {"message": "full"}, "usage": {"prompt_tokens": 9}},
]


def filtered(chunks):
    hiding = UsageFilter()
    return b"".join(map(hiding.feed, chunks)) + hiding.end()


def test_the_rest_of_the_body_keeps_its_bytes():
    body = '{ "stream" : true, "seed": 1.10, "messages": ["订单\\u0041"] }\n'.encode()
    assert with_usage(PATH + "?api-version=1", body) == body[:-2] + b',"stream_options":{"include_usage":true}}\n'


@pytest.mark.parametrize("options", [None, {"include_obfuscation": False}])
def test_other_stream_options_are_kept(options):
    request = {"stream": True, "stream_options": options, "user": "\ud83d"}
    asking = json.loads(with_usage(PATH, json.dumps(request).encode()))
    assert asking == {**request, "stream_options": {**(options or {}), "include_usage": True}}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (PATH, b'{"stream": true, "stream_options": {"include_usage": true}}'),
        (PATH, b'{"stream": true, "stream_options": {"include_usage": false}}'),
        (PATH, b'{"stream": true, "stream_options": 1}'),
        (PATH, b'{"stream": false}'),
        (PATH, b'{"tools": [{"stream": true}]}'),
        (PATH, b'["stream"]'),
        (PATH, b'{"stream": true'),
        (PATH, b'{"stream": true, "a": "\xff"}'),
        ("/v1/messages", b'{"stream": true}'),
        ("/v1/responses", b'{"stream": true}'),
    ],
)
def test_requests_that_are_left_alone(path, body):
    assert with_usage(path, body) is None


@QUICK
@given(
    st.lists(st.sampled_from(HIDDEN + SHOWN), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "id:1\nevent:result\n:HTTP_STATUS/200\n"]),
    st.sampled_from(["\n\n", "\n"]),
)
def test_only_usage_is_hidden_wherever_the_chunks_end(chunks, line_break, fields, gap):
    def stream(values):
        text = "".join(f"{fields}data: {json.dumps(value, ensure_ascii=False)}{gap}" for value in values)
        return f": ping\n\n{text}data: [DONE]\n\n".replace("\n", line_break).encode()

    sent, expected = stream(chunks), stream([chunk for chunk in chunks if chunk not in HIDDEN])
    assert {filtered([sent[:cut], sent[cut:]]) for cut in range(len(sent) + 1)} == {expected}
    assert filtered([bytes([byte]) for byte in sent]) == expected


@QUICK
@given(st.lists(st.binary(max_size=5) | st.sampled_from([b"data:", b"id:", b":", b"\r", b"\n", b"{}"])))
def test_anything_without_usage_passes_unchanged(chunks):
    assert filtered(chunks) == b"".join(chunks)


def test_a_whole_event_is_not_held():
    hiding = UsageFilter()
    for chunk in SHOWN:
        event = f"event: chunk\r\ndata: {json.dumps(chunk)}\r\n\r\n".encode()
        assert hiding.feed(event) == event


def test_an_endless_line_is_not_held_for_ever():
    assert UsageFilter().feed(line := b"x" * (2 << 20)) == line
