import pytest
from protocols.http_calls import HELLO, call, sse

from unsilent.model import ContextEdit, Failure, Limit, Message, ToolCall, Usage
from unsilent.protocols import read_request

URL = "https://api.openai.com/v1/responses"
OUTPUT = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
    {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "rows", "arguments": "{}"},
]
TURN = Message("assistant", "Looking.", (ToolCall("rows", "{}", "c"),), reasoning="hm")


def respond(**fields):
    return call(URL, {"input": "Hello"}, {"object": "response", "status": "completed", "output": OUTPUT, **fields})


def test_resent_items_equal_the_reply():
    result = {"type": "function_call_output", "call_id": "c", "output": "[1]"}
    request = read_request({"instructions": "Be exact.", "input": [*HELLO, *OUTPUT, result], "max_output_tokens": 16})
    assert request.messages == (
        Message("system", "Be exact."),
        Message("user", "Hello"),
        TURN,
        Message("tool", "[1]", call_id="c"),
    )
    assert request.paths == ("instructions", "input[0]", "input[1]", "input[4]")
    assert (request.output_cap, request.server_history) == (Limit(16, "max_output_tokens"), False)
    assert respond().reply.message == TURN


@pytest.mark.parametrize(
    ("fields", "previous"),
    [
        ({"previous_response_id": "resp_1"}, "resp_1"),
        ({"conversation": {"id": "conv_1"}}, None),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, None),
    ],
)
def test_history_on_the_server(fields, previous):
    request = read_request({"input": "Hello", **fields}, URL)
    assert (request.server_history, request.previous_reply) == (True, previous)


def test_incomplete_reply_with_usage_and_edits():
    reply = respond(
        status="incomplete",
        incomplete_details={"reason": "max_output_tokens"},
        output=[{"type": "compaction", "encrypted_content": "x"}],
        input_transformations=[{"action": "removed", "id": "rs_1"}],
        usage={
            "input_tokens": 90,
            "input_tokens_details": {"cached_tokens": 64},
            "output_tokens": 16,
            "output_tokens_details": {"reasoning_tokens": 16},
        },
    ).reply
    assert (reply.stop, reply.raw_stop) == ("cut", "max_output_tokens")
    assert reply.usage == Usage(input=90, output=16, cached=64, reasoning=16)
    assert reply.edits == (
        ContextEdit(kind="reasoning", setting="input_transformations", items=1),
        ContextEdit(kind="compaction", setting="context_management"),
    )


def test_stream_that_breaks_off_is_not_paused():
    stream = sse(
        {"type": "response.created", "response": {"id": "resp_1", "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": OUTPUT[2] | {"arguments": ""}},
        {"type": "response.function_call_arguments.delta", "output_index": 0, "delta": '{"a'},
    )
    reply = call(URL, {"input": "Hello"}, stream=stream).reply
    assert (reply.id, reply.stop, reply.ended_early) == ("resp_1", "unknown", True)
    assert reply.message.tool_calls == (ToolCall("rows", '{"a', "c"),)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "error", "code": "server_error", "message": "boom"},
        {
            "type": "response.failed",
            "response": {"status": "failed", "error": {"code": "server_error", "message": "boom"}},
        },
    ],
)
def test_errors_in_a_stream(event):
    step = call(URL, {"input": "Hello"}, stream=sse({"type": "response.created", "response": {}}, event), status=200)
    assert (step.failure, step.reply.stop) == (Failure(message="boom", code="server_error", status=200), "failed")
