import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protocols.http_calls import HELLO, call, delta, ndjson, sse

from unsilent.protocols.streams import Stream, read_stream

WORDS = ["The ", "订单\n", '"data: ', "\u2028😀"]
GEMINI = [{"candidates": [{"content": {"parts": [{"text": word}]}}]} for word in WORDS]
GEMINI_END = {"candidates": [{"finishReason": "STOP"}]}
STREAMS = {
    "/v1/chat/completions": sse(*(delta(content=word) for word in WORDS), delta("stop")),
    "/v1/responses": sse(
        *({"type": "response.output_text.delta", "delta": word} for word in WORDS),
        {"type": "response.completed", "response": {"status": "completed"}},
    ),
    "/v1/messages": sse(
        *({"type": "content_block_delta", "delta": {"text": word}} for word in WORDS),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    ),
    "/models/sse:streamGenerateContent": sse(*GEMINI, GEMINI_END).replace("\n\n", "\r\n\r\n"),
    "/models/array:streamGenerateContent": json.dumps([*GEMINI, GEMINI_END], indent=1).removesuffix("]"),
    "/api/chat": ndjson(
        *({"message": {"content": word}, "done": False} for word in WORDS),
        {"message": {"content": ""}, "done": True, "done_reason": "stop"},
    ),
    "/completion": sse(
        *({"content": word, "stop": False} for word in WORDS), {"content": "", "stop": True, "stop_type": "eos"}
    ),
    "/apps/1/completion": sse(
        *({"output": {"text": word, "finish_reason": "null"}} for word in WORDS),
        {"output": {"text": "", "finish_reason": "stop"}},
    ),
}


def streamed(url, stream):
    return call(url, {"messages": HELLO}, stream=stream, status=200)


@pytest.mark.parametrize("url", STREAMS)
def test_a_stream_cut_anywhere_gives_a_prefix_and_says_so(url):
    whole = STREAMS[url].rstrip()
    prefixes = ["".join(WORDS[:count]) for count in range(len(WORDS) + 1)]
    for length in range(len(whole)):
        step = streamed(url, whole[:length])
        assert (step.reply.message.text if step.reply.message else "") in prefixes
        assert (step.reply.stop, step.reply.ended_early, step.has_gap("output")) == ("unknown", True, False)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.sampled_from(list(STREAMS)), st.lists(st.integers(0, 600), max_size=6))
def test_a_stream_split_anywhere_reads_the_same(url, cuts):
    edges = sorted(cuts)
    reply = streamed(url, [STREAMS[url][a:b] for a, b in zip([0, *edges], [*edges, None], strict=True)]).reply
    assert (reply.message.text, reply.stop, reply.ended_early) == ("".join(WORDS), "finished", False)


@pytest.mark.parametrize(
    "text",
    [
        'data:{"a":\ndata:1}\n\ndata:{"b":2}\n\ndata:[DONE]',
        'data: {"a":1}\ndata: {"b":2}\ndata: [DONE]\n',
        '\ufeff\n\nevent: x\rdata: {"a":1}\r\r: ping\r\rdata: {"b":2}\r\rdata: [DONE]\r\r',
    ],
)
def test_framings_of_server_sent_events(text):
    assert read_stream(text) == Stream([{"a": 1}, {"b": 2}], done=True)
