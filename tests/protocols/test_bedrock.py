"""Shapes follow the service model in botocore 1.45."""

import base64
import json
import struct
import zlib

import pytest
from protocols.http_calls import call

import unsilent
from unsilent.formats import read_event_log
from unsilent.model import Limit, Message, ToolCall, Usage

URL = "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.amazon.nova-pro-v1%3A0/converse"
ASKED = {"role": "user", "content": [{"text": "How many?"}, {"cachePoint": {"type": "default"}}]}
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "Look.", "signature": "c2ln"}}}
WISH = {"toolUse": {"toolUseId": "tooluse_1", "name": "find", "input": {"q": "茶"}}}
SAID = Message("assistant", "One moment.", (ToolCall("find", '{"q": "茶"}', "tooluse_1"),), reasoning="Look.")
USAGE = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 115, "cacheReadInputTokens": 100}
EVENTS = [
    {"messageStart": {"role": "assistant"}},
    {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"reasoningContent": {"text": "Look."}}}},
    {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"reasoningContent": {"signature": "c2ln"}}}},
    {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"text": "One "}}},
    {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"text": "moment."}}},
    {"contentBlockStart": {"contentBlockIndex": 2, "start": {"toolUse": {"toolUseId": "tooluse_1", "name": "find"}}}},
    {"contentBlockDelta": {"contentBlockIndex": 2, "delta": {"toolUse": {"input": '{"q":'}}}},
    {"contentBlockDelta": {"contentBlockIndex": 2, "delta": {"toolUse": {"input": '"茶"}'}}}},
    {"contentBlockStop": {"contentBlockIndex": 2}},
    {"messageStop": {"stopReason": "tool_use"}},
    {"metadata": {"usage": USAGE, "metrics": {"latencyMs": 9}}},
]


def answer(content, reason):
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": reason, "usage": USAGE}


def framed(events):
    data = b""
    for event in events:
        ((name, payload),) = event.items()
        kind = "exception" if name.endswith("Exception") else "event"
        fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
        head = b"".join(b"%c%s\x07\x00%c%s" % (len(k), k.encode(), len(v), v.encode()) for k, v in fields.items())
        body = json.dumps(payload, ensure_ascii=False).encode()
        frame = struct.pack(">II", len(head) + len(body) + 16, len(head))
        frame += struct.pack(">I", zlib.crc32(frame)) + head + body
        data += frame + struct.pack(">I", zlib.crc32(frame))
    return data


def as_har(events):
    request = {"method": "POST", "url": f"{URL}-stream", "postData": {"text": json.dumps({"messages": [ASKED]})}}
    response = {"status": 200, "content": {"encoding": "base64", "text": base64.b64encode(framed(events)).decode()}}
    return json.dumps({"log": {"entries": [{"request": request, "response": response}]}}).encode()


@pytest.mark.parametrize("url", [URL, ""])
def test_a_request_with_a_tool_loop(url):
    result = {"toolUseId": "tooluse_1", "status": "error", "content": [{"json": {"n": 2}}, {"image": {}}]}
    turns = [ASKED, {"role": "assistant", "content": [THOUGHT, {"text": "One moment."}, WISH]}]
    body = {
        "system": [{"text": "Be brief."}, {"guardContent": {"text": {"text": "Be kind."}}}],
        "messages": [*turns, {"role": "user", "content": [{"toolResult": result}]}],
        "inferenceConfig": {"maxTokens": 64},
        "toolConfig": {"tools": [{"toolSpec": {"name": "find", "inputSchema": {"json": {"type": "object"}}}}]},
    }
    request = call(url, body if url else body | {"modelId": "us.amazon.nova-pro-v1:0"}).request
    assert request.messages == (
        Message("system", "Be brief.\nBe kind."),
        Message("user", "How many?"),
        SAID,
        Message("tool", '{"n": 2}', call_id="tooluse_1", is_error=True, attachments=1),
    )
    assert (request.model, request.output_cap) == ("us.amazon.nova-pro-v1:0", Limit(64, "inferenceConfig.maxTokens"))
    assert [(tool.name, json.loads(tool.definition)["parameters"]) for tool in request.tools] == [
        ("find", {"type": "object"})
    ]
    assert request.signed


@pytest.mark.parametrize(
    "response",
    [answer([THOUGHT, {"text": "One moment."}, WISH], "tool_use"), EVENTS, framed(EVENTS).decode(errors="replace")],
    ids=["whole", "events of boto3", "binary"],
)
def test_a_reply_reads_the_same_in_each_form(response):
    step = call(URL, {"messages": [ASKED]}, response)
    assert (step.reply.message, step.reply.stop, step.reply.signed) == (SAID, "finished", True)
    assert (step.reply.usage, step.reply.ended_early, step.gaps) == (Usage(input=110, output=5, cached=100), False, ())


def test_a_stream_that_breaks_off_or_fails():
    cut = call(URL, {"messages": [ASKED]}, EVENTS[:7]).reply
    assert (cut.ended_early, cut.message.tool_calls[0].arguments) == (True, '{"q":')
    failing = framed([*EVENTS[:4], {"throttlingException": {"message": "Too many tokens"}}]).decode(errors="replace")
    failure = call(URL, {"messages": [ASKED]}, failing).failure
    assert (failure.code, failure.message) == ("throttlingException", "Too many tokens")


def test_a_tool_that_the_server_ran_is_no_call():
    own = [{"toolUse": WISH["toolUse"] | {"type": "server_tool_use"}}, {"text": "Two."}]
    assert call(URL, {"messages": [ASKED]}, answer(own, "end_turn")).reply.message.tool_calls == ()


def test_a_cut_reply_in_a_har_file_is_reported_and_stored_as_a_stream():
    file = as_har([EVENTS[0], EVENTS[3], {"messageStop": {"stopReason": "max_tokens"}}])
    assert [finding.rule for finding in unsilent.check(file).runs[0].findings] == ["output-cut"]
    assert set(read_event_log(file).events[0].bodies) == {"request", "stream"}
