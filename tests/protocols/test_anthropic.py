import pytest
from protocols.http_calls import HELLO, call, sse

from unsilent.model import ContextEdit, Failure, Message, ToolCall, Usage
from unsilent.protocols import read_request

URL = "https://api.anthropic.com/v1/messages"
START = {"type": "message_start", "message": {"id": "m1", "usage": {"input_tokens": 9, "output_tokens": 1}}}


def answer(**fields):
    return call(URL, {"messages": HELLO}, {"type": "message", "content": [], **fields}).reply


def test_each_tool_result_is_a_message():
    results = [
        {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "1"}, {"type": "image"}]},
        {"type": "tool_result", "tool_use_id": "b", "content": "no", "is_error": True},
        {"type": "document", "source": {"type": "text", "data": "the file"}},
    ]
    request = read_request(
        {"system": [{"type": "text", "text": "S"}], "messages": [{"role": "user", "content": results}]}
    )
    assert request.messages == (
        Message("system", "S"),
        Message("tool", "1", call_id="a", attachments=1),
        Message("tool", "no", call_id="b", is_error=True),
        Message("user", "the file"),
    )
    assert request.paths == ("system", "messages[0].content[0]", "messages[0].content[1]", "messages[0]")


@pytest.mark.parametrize(("sent", "read"), [('{"p":1}', '{"p": 1}'), ('{"p":"ab', '{"p":"ab'), ("", "{}")])
def test_streamed_arguments_equal_the_resent_ones_unless_cut(sent, read):
    stream = sse(
        START,
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"thinking": "hm"}},
        {
            "type": "content_block_start",
            "index": 1,
            "content_block": {"type": "tool_use", "id": "a", "name": "f", "input": {}},
        },
        {"type": "content_block_delta", "index": 1, "delta": {"partial_json": sent}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "max_tokens"},
            "usage": {"input_tokens": 9, "output_tokens": 30},
        },
    )
    reply = call(URL, {"messages": HELLO}, stream=stream).reply
    assert reply.message == Message("assistant", tool_calls=(ToolCall("f", read, "a"),), reasoning="hm")
    assert (reply.id, reply.stop, reply.usage) == ("m1", "cut", Usage(input=9, output=30))


def test_overloaded_stream_has_no_output_count():
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    step = call(URL, {"messages": HELLO}, stream=sse(START, error), status=200)
    assert step.failure == Failure(message="Overloaded", code="overloaded_error", status=200)
    assert step.reply.usage == Usage(input=9)


def test_cached_tokens_are_added_and_the_last_iteration_counts():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20, "output_tokens": 3}
    assert answer(usage=usage).usage == Usage(input=125, output=3, cached=100)
    iterations = [{"type": "message", "input_tokens": 40}, {"type": "compaction", "input_tokens": 900}]
    assert answer(usage=usage | {"iterations": iterations}).usage == Usage(input=40, output=3)


def test_full_window_is_not_an_output_cap():
    assert answer(stop_reason="model_context_window_exceeded").stop == "window_full"


def test_context_edits():
    applied = [
        {"type": "clear_tool_uses_20250919", "cleared_tool_uses": 3, "cleared_input_tokens": 900},
        {"type": "clear_thinking_20251015", "cleared_thinking_turns": 2},
    ]
    reply = answer(context_management={"applied_edits": applied}, content=[{"type": "compaction", "content": "So far"}])
    assert reply.message == Message("assistant", "So far")
    assert reply.edits == (
        ContextEdit(kind="tool_results", setting="clear_tool_uses_20250919", items=3, tokens=900),
        ContextEdit(kind="reasoning", setting="clear_thinking_20251015", items=2),
        ContextEdit(kind="compaction", setting="context_management"),
    )
