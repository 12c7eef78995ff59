import json

import pytest
from protocols.http_calls import call, sse

from unsilent.model import Limit, Message, Reply, ToolCall, Usage
from unsilent.protocols import read_request

URL = "https://generativelanguage.googleapis.com/v1beta/models/gemini-3:streamGenerateContent?key=secret"
ASK = {"contents": [{"parts": [{"text": "Hello"}]}]}


def chunk(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}


def test_request_in_either_case():
    results = [
        {"functionResponse": {"name": "f", "response": {"result": "a,b"}}},
        {"function_response": {"name": "g", "response": {"error": "no"}}},
        {"functionResponse": {"name": "h", "response": {"rows": [1]}}},
    ]
    body = {
        "system_instruction": {"parts": [{"text": "S"}]},
        "contents": [
            {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {"p": 1}}, "thoughtSignature": "x"}]},
            {"role": "user", "parts": [*results, {"inlineData": {"data": "AA"}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "f"}, {"name": "g"}]}, {"googleSearch": {}}],
        "generationConfig": {"maxOutputTokens": 64},
        "cachedContent": "cachedContents/1",
    }
    request = read_request(body, URL)
    assert request.messages == (
        Message("system", "S"),
        Message("assistant", tool_calls=(ToolCall("f", '{"p": 1}'),)),
        Message("tool", "a,b", tool="f"),
        Message("tool", "no", tool="g", is_error=True),
        Message("tool", '{"rows": [1]}', tool="h"),
        Message("user", attachments=1),
    )
    assert [tool.name for tool in request.tools] == ["f", "g", "googleSearch"]
    assert (request.model, request.server_history) == ("gemini-3", True)
    assert request.output_cap == Limit(64, "generationConfig.maxOutputTokens")


@pytest.mark.parametrize("frame", [lambda chunks: sse(*chunks), lambda chunks: json.dumps(chunks, indent=1), list])
def test_stream_as_events_or_as_an_array(frame):
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 2, "thoughtsTokenCount": 5}
    last = chunk({"text": "b"}, finishReason="MAX_TOKENS") | {"usageMetadata": usage}
    stream = frame([chunk({"text": "hm", "thought": True}), chunk({"text": "a"}), last])
    assert call(URL, ASK, stream=stream).reply == Reply(
        message=Message("assistant", "ab", reasoning="hm"),
        stop="cut",
        raw_stop="MAX_TOKENS",
        usage=Usage(input=9, output=7, reasoning=5),
    )


def test_reasoning_that_leaves_no_content():
    body = {"candidates": [{"finishReason": "MAX_TOKENS"}], "usageMetadata": {"thoughtsTokenCount": 64}}
    reply = call(URL, ASK, body).reply
    assert (reply.message, reply.stop, reply.usage) == (Message("assistant"), "cut", Usage(output=64, reasoning=64))


def test_blocked_prompt():
    assert call(URL, ASK, {"promptFeedback": {"blockReason": "OTHER"}}).reply == Reply(stop="blocked", raw_stop="OTHER")
