import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protocols.test_bedrock import framed

from unsilent.recorder.probe.hooks.http.lines import UrgentLines
from unsilent.recorder.probe.hooks.watch.replies import Reply

ARGUMENTS = {"q": "退款"}
TEXT = json.dumps(ARGUMENTS, ensure_ascii=False)
CALL = {"id": "c1", "function": {"name": "search", "arguments": TEXT}}
ITEM = {"type": "function_call", "id": "fc", "call_id": "c1", "name": "search", "arguments": TEXT}
BLOCK = {"type": "tool_use", "id": "c1", "name": "search", "input": ARGUMENTS}
GEMINI = {"candidates": [{"content": {"parts": [{"functionCall": {"name": "search", "args": ARGUMENTS}}]}}]}
OLLAMA = {"message": {"tool_calls": [{"function": {"name": "search", "arguments": ARGUMENTS}}]}}
USE = {"toolUseId": "c1", "name": "search"}
WRITTEN = f"Action: search\nAction Input: {TEXT}"
HALVES = WRITTEN[:4], WRITTEN[4:]


def sse(*events):
    return "".join(f"event: x\r\ndata: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events)


def delta(**call):
    return {"choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, **call}]}}]}


def dashscope(arguments):
    call = {"index": 0, "id": "c1", "function": {"name": "search", "arguments": arguments}}
    return {"output": {"choices": [{"message": {"tool_calls": [call]}}]}}


def bedrock(*blocks):
    return {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": "end_turn"}


def bedrock_delta(index, piece):
    return {"contentBlockDelta": {"contentBlockIndex": index, "delta": piece, "p": "abcdefgh"}}


def cohere(kind, index=0, **message):
    return {"type": kind, "index": index, "delta": {"message": message}}


def said(text):
    return json.dumps({"choices": [{"message": {"content": text}}]})


STREAMS = {
    "chat": sse(
        delta(id="c1", function={"name": "search", "arguments": ""}),
        delta(function={"arguments": TEXT[:3]}),
        delta(id="", function={"name": "", "arguments": TEXT[3:]}),
    ),
    "responses": sse(
        {"type": "response.output_item.added", "output_index": 1, "item": {**ITEM, "arguments": ""}},
        {"type": "response.function_call_arguments.done", "output_index": 1, "arguments": TEXT},
        {"type": "response.output_item.done", "output_index": 1, "item": ITEM},
        {"type": "response.completed", "response": {"output": [ITEM]}},
    ),
    "anthropic": sse(
        {"type": "content_block_start", "index": 1, "content_block": {**BLOCK, "input": {}}},
        *({"index": 1, "delta": {"partial_json": piece}} for piece in ("", TEXT[:3], TEXT[3:])),
    ),
    "responses, only the end": sse({"type": "response.completed", "response": {"output": [ITEM]}}),
    "bedrock": framed(
        [
            {"messageStart": {"role": "assistant"}},
            bedrock_delta(0, {"text": "One moment.\n"}),
            {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": USE}}},
            *(bedrock_delta(1, {"toolUse": {"input": piece}}) for piece in (TEXT[:3], TEXT[3:])),
            {"messageStop": {"stopReason": "tool_use"}},
        ]
    ),
    "cohere": sse(
        cohere("message-start", role="assistant", content=[], tool_calls=[]),
        cohere("tool-call-start", tool_calls={"id": "c1", "function": {"name": "search", "arguments": ""}}),
        *(cohere("tool-call-delta", tool_calls={"function": {"arguments": piece}}) for piece in (TEXT[:3], TEXT[3:])),
    ),
    "dashscope": sse(dashscope(TEXT[:3]), dashscope(TEXT[3:])),
    "dashscope, cumulative": sse(dashscope(TEXT[:3]), dashscope(TEXT), dashscope(TEXT)),
}


def read(body, size=None, request=b""):
    reply, lines, data = Reply(), UrgentLines(), body.encode() if isinstance(body, str) else body
    for piece in [*(data[start : start + size] for start in range(0, len(data), size)), b"\n"] if size else ():
        reply.feed(lines.feed(piece))
    reply.finish(request, data, streamed=bool(size))
    return [(asked.name, asked.id, asked.arguments) for asked in reply.asked]


@pytest.mark.parametrize("name", STREAMS)
@settings(derandomize=True, max_examples=15, deadline=None)
@given(size=st.integers(1, 400))
def test_a_stream_however_it_is_cut(name, size):
    assert read(STREAMS[name], size) == [("search", "c1", ARGUMENTS)]


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"message": {"tool_calls": [CALL]}}]},
        {"choices": [{"message": {"tool_calls": [{"id": "c1", "custom": {"name": "search", "input": TEXT}}]}}]},
        {"output": [ITEM]},
        {"content": [BLOCK]},
        {"message": {"tool_calls": [CALL]}, "finish_reason": "TOOL_CALL"},
        dashscope(TEXT),
        bedrock({"text": "One moment."}, {"toolUse": {**USE, "input": ARGUMENTS}}),
    ],
)
def test_a_whole_reply(reply):
    assert read(json.dumps(reply, indent=1)) == [("search", "c1", ARGUMENTS)]


@pytest.mark.parametrize(
    ("body", "size"),
    [
        (json.dumps(GEMINI), None),
        (sse(GEMINI), 7),
        (json.dumps([{}, GEMINI], indent=1), 7),
        (json.dumps(OLLAMA), None),
        (json.dumps(OLLAMA) + '\n{"done": true}', 7),
        (json.dumps({"choices": [{"message": {"function_call": CALL["function"]}}]}), None),
        (said(f'<tool_call>\n{{"name": "search", "arguments": {TEXT}}}\n</tool_call>'), None),
        (said("<tool_call>\n<function=search>\n<parameter=q>退款</parameter>\n</function>\n</tool_call>"), None),
        (said(f"Thought: look\nAction: search\nAction Input: {TEXT}\n"), None),
        (sse(*({"choices": [{"delta": {"content": c}}]} for c in f"Action: search\nAction Input: {TEXT}")), 50),
    ],
)
def test_calls_without_ids(body, size):
    assert read(body, size, request=b"Action: the tool's name") == [("search", None, ARGUMENTS)]


WRITTEN_IN = {
    "completions": json.dumps({"choices": [{"text": WRITTEN}]}),
    "responses": json.dumps({"output": [{"type": "message", "content": [{"text": WRITTEN}]}]}),
    "responses, streamed": sse(
        *({"type": "response.output_text.delta", "delta": half} for half in HALVES),
        {"type": "response.output_text.done", "text": WRITTEN},
    ),
    "anthropic": json.dumps({"content": [{"type": "text", "text": WRITTEN}]}),
    "anthropic, streamed": sse(*({"index": 0, "delta": {"text": half}} for half in HALVES)),
    "gemini": json.dumps({"candidates": [{"content": {"parts": [{"text": WRITTEN}]}}]}),
    "ollama": json.dumps({"response": WRITTEN, "done": True}),
    "llama.cpp": json.dumps({"content": WRITTEN, "stop": True}),
    "llama.cpp, streamed": sse(*({"content": half, "stop": False} for half in HALVES)),
    "bedrock": json.dumps(bedrock({"text": WRITTEN})),
    "bedrock, streamed": framed(bedrock_delta(0, {"text": half}) for half in HALVES),
    "cohere": json.dumps({"message": {"content": [{"type": "text", "text": WRITTEN}]}}),
    "cohere, streamed": sse(*(cohere("content-delta", content={"text": half}) for half in HALVES)),
    "dashscope, multimodal": json.dumps({"output": {"choices": [{"message": {"content": [{"text": WRITTEN}]}}]}}),
    "dashscope, cumulative": sse(*({"output": {"text": WRITTEN[:end]}} for end in (4, 11, None, None))),
}


@pytest.mark.parametrize("api", WRITTEN_IN)
def test_a_call_that_is_written_out_in_each_api(api):
    assert read(WRITTEN_IN[api], 50, request=b"Action: the tool's name") == [("search", None, ARGUMENTS)]


def test_a_tool_that_bedrock_runs_itself_is_not_awaited():
    assert read(json.dumps(bedrock({"toolUse": {**USE, "type": "server_tool_use"}}))) == []


def test_a_bedrock_stream_that_is_cut_anywhere():
    stream = STREAMS["bedrock"]
    assert {tuple(name for name, _, _ in read(stream[:end], 99)) for end in range(len(stream))} == {(), ("search",)}


@pytest.mark.parametrize("text", ["Action: search[退款]", "Action 1: search(退款)", "Action: search: 退款"])
def test_an_action_with_bare_text(text):
    assert read(said(text)) == [("search", None, "退款")]


def test_parallel_calls_that_share_an_index():
    assert [call_id for _, call_id, _ in read(sse(delta(**CALL), delta(**{**CALL, "id": "c2"})), 9)] == ["c1", "c2"]


KEYS = "choices message delta tool_calls function name id index arguments content output item type candidates parts"
KEYS += " toolUse start input custom response text"
VALUES = st.recursive(
    st.sampled_from([None, 0, "", "tool_use", "function_call", "Action: <tool_call>{"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES)
def test_any_json_gives_only_named_calls(value):
    for body in (json.dumps(value), sse(value, value)):
        assert all(isinstance(name, str) for name, _, _ in read(body, 40, request=b"Action:"))
