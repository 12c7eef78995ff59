"""Shapes follow the types of Cohere's Python SDK 7.4."""

import pytest
from protocols.http_calls import HELLO, call, sse

from unsilent.model import Message, ToolCall, Usage

URL = "https://api.cohere.com/v2/chat"
WISH = {"id": "find_1", "type": "function", "function": {"name": "find", "arguments": '{"q":"tea"}'}}
ANSWER = {
    "role": "assistant",
    "tool_plan": "I will look.",
    "tool_calls": [WISH],
    "content": [{"type": "thinking", "thinking": "Hm."}],
}
SAID = Message("assistant", "I will look.", (ToolCall("find", '{"q":"tea"}', "find_1"),), reasoning="Hm.")
USAGE = {"billed_units": {"input_tokens": 7, "output_tokens": 4}, "tokens": {"input_tokens": 210, "output_tokens": 9}}


def event(kind, **message):
    return {"type": kind, "index": 0, "delta": {"message": message}}


EVENTS = [
    event("message-start", role="assistant", content=[], tool_plan="", tool_calls=[]) | {"id": "r1"},
    event("content-delta", content={"thinking": "Hm."}),
    event("tool-plan-delta", tool_plan="I will"),
    event("tool-plan-delta", tool_plan=" look."),
    event("tool-call-start", tool_calls=WISH | {"function": {"name": "find", "arguments": ""}}),
    event("tool-call-delta", tool_calls={"function": {"arguments": '{"q":'}}),
    event("tool-call-delta", tool_calls={"function": {"arguments": '"tea"}'}}),
    {"type": "message-end", "delta": {"finish_reason": "TOOL_CALL", "usage": USAGE}},
]


def test_documents_are_part_of_the_prompt():
    found = [{"type": "document", "document": {"data": data}} for data in ({"n": 1}, '{"n": 2}')]
    messages = [{"role": "system", "content": "Be brief."}, *HELLO, ANSWER]
    messages.append({"role": "tool", "tool_call_id": "find_1", "content": found})
    request = call(URL, {"messages": messages, "documents": ["Tea is hot.", {"data": {"t": "Ice"}}]}).request
    assert request.messages[1:] == (
        Message("system", 'Tea is hot.\n{"t": "Ice"}'),
        Message("user", "Hello"),
        SAID,
        Message("tool", '{"n": 1}\n{"n": 2}', call_id="find_1"),
    )
    assert request.paths[:3] == ("messages[0]", "documents", "messages[1]")


@pytest.mark.parametrize("url", [URL, ""])
@pytest.mark.parametrize(
    "outcome",
    [
        {"response": {"id": "r1", "finish_reason": "TOOL_CALL", "message": ANSWER, "usage": USAGE}},
        {"stream": sse(*EVENTS)},
    ],
    ids=["whole", "streamed"],
)
def test_a_reply(url, outcome):
    step = call(url, {"model": "command-a", "messages": HELLO}, **outcome)
    assert (step.reply.id, step.reply.message, step.reply.stop) == ("r1", SAID, "finished")
    assert (step.reply.usage, step.endpoint.protocol) == (Usage(input=210, output=9), "cohere")


def test_how_a_stream_ends():
    def ending(*events):
        return call(URL, {"messages": HELLO}, stream=sse(event("content-delta", content={"text": "Te"}), *events))

    assert (ending().reply.ended_early, ending().reply.message.text) == (True, "Te")
    assert ending({"type": "message-end", "delta": {"finish_reason": "MAX_TOKENS"}}).reply.stop == "cut"
    failed = ending({"type": "message-end", "delta": {"finish_reason": "ERROR", "error": "internal"}})
    assert (failed.reply.stop, failed.failure.message) == ("failed", "internal")
