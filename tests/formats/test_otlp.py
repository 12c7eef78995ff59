import base64
import json
import re

import pytest
from formats.otlp_bodies import (
    CHAT,
    TOOL,
    TRACE,
    logs,
    pairs,
    parts,
    read_bodies,
    span,
    span_id,
    step_of,
    steps_of,
    traces,
    value,
)

from unsilent.formats import UnknownFormat, read_recording
from unsilent.model import Failure, Message, ToolCall, UnreadableInput

CALL = {"id": "c", "function": {"name": "rows", "arguments": "{}"}}
EVENTS = [
    {"eventName": "gen_ai.user.message", "body": value({"content": "List all"})},
    {"eventName": "gen_ai.assistant.message", "body": value({"tool_calls": [CALL]})},
    {"attributes": pairs({"event.name": "gen_ai.tool.message"}), "body": value({"id": "c", "content": "[1]"})},
    {"eventName": "gen_ai.choice", "body": value({"index": 0, "finish_reason": "length", "message": {"content": "1"}})},
]
SENT = (
    Message("user", "List all"),
    Message("assistant", tool_calls=(ToolCall("rows", "{}", "c"),)),
    Message("tool", "[1]", call_id="c"),
)


def test_envelope():
    child = span(2, TOOL | {"output.value": "x"}, parent=1)
    root, tool = steps_of(child, span(1, {"user.id": "ann", "session.id": 7}), child)
    assert (root.id, root.kind, root.parent) == (span_id(1), "span", None)
    assert (tool.parent, tool.trace, tool.started, tool.ended, tool.line) == (root.id, TRACE, 2.0, 100.0, None)
    assert (tool.user, tool.session, tool.library) == ("ann", "7", "scope")


def test_base64_ids_snake_case_and_tempo():
    def in_base64(hex_id):
        return base64.b64encode(bytes.fromhex(hex_id)).decode()

    raw = span(1, TOOL | {"output.value": "x"}, traceId=in_base64(TRACE), spanId=in_base64(span_id(1)))
    camel = json.dumps(traces(raw))
    snake = re.sub(r'"\w+":', lambda key: re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), key[0]), camel)
    tempo = camel.replace("resourceSpans", "batches").replace("scopeSpans", "instrumentationLibrarySpans")
    for text in (camel, snake, tempo, f"[{camel}]"):
        (step,) = read_recording("file", text.encode()).steps
        assert (step.trace, step.id, step.started, step.output) == (TRACE, span_id(1), 1.0, "x")


def test_json_lines_have_line_numbers_and_lose_only_a_torn_line():
    lines = [json.dumps(body) for body in (traces(span(2, {})), {"resourceMetrics": []}, traces(span(1, {})))]
    recording = read_recording("file", "\n".join([*lines, lines[0][:30]]).encode())
    assert [step.line for step in recording.steps] == [3, 1]
    assert recording.problems == ("line 4, column 31: the JSON is cut off; expected more; the line was skipped",)


def test_torn_document_is_broken_rather_than_unknown():
    with pytest.raises(UnreadableInput, match=r"^line 3, column 4: the JSON is cut off; expected more$") as raised:
        read_recording("file", json.dumps(traces(span(1, {})), indent=1)[:25].encode())
    assert not isinstance(raised.value, UnknownFormat)


def test_same_span_id_in_two_traces():
    steps = steps_of(*(span(n, {}, parent=n - 1, traceId=trace) for trace in ("aa", "bb") for n in (1, 2)))
    assert [(step.id[:3], step.parent) for step in steps] == [
        ("aa:", None),
        ("bb:", None),
        ("aa:", f"aa:{span_id(1)}"),
        ("bb:", f"bb:{span_id(1)}"),
    ]


@pytest.mark.parametrize("order", ["logs, spans", "spans, logs", "logs, logs, spans", "logs"])
def test_content_in_log_events(order):
    bodies = {"logs": logs(1, *EVENTS), "spans": traces(span(1, CHAT))}
    (step,) = read_bodies(*(bodies[name] for name in order.split(", "))).steps
    assert (step.kind, step.request.messages, step.gaps) == ("model", SENT, ())
    assert (step.reply.message, step.reply.stop) == (Message("assistant", "1"), "cut")


def test_log_events_outside_any_span_make_one_step_a_call():
    steps = read_bodies(logs(0, *EVENTS, *EVENTS[:1], *EVENTS[3:])).steps
    assert [step.request.messages for step in steps] == [SENT, SENT[:1]]


def test_details_event_and_span_events():
    content = {"gen_ai.input.messages": parts("user", "Hi"), "gen_ai.output.messages": parts("assistant", "Ho")}
    details = logs(1, {"eventName": "gen_ai.client.inference.operation.details", "attributes": pairs(content)})
    events = [
        {"name": "gen_ai.user.message", "attributes": pairs({"content": '[{"text": "Hi"}]'})},
        {"name": "gen_ai.choice", "attributes": pairs({"message": '[{"text": "Ho"}]'})},
    ]
    for step in (*read_bodies(details, traces(span(1, CHAT))).steps, step_of(CHAT, events=events)):
        assert (step.request.messages, step.reply.message) == ((Message("user", "Hi"),), Message("assistant", "Ho"))


def test_failure_needs_an_error_status():
    events = [{"name": "exception", "attributes": pairs({"exception.type": "Timeout", "exception.message": "5 s"})}]
    step = step_of(TOOL, events=events, status={"code": "STATUS_CODE_ERROR"})
    assert (step.failure, step.gaps) == (Failure(message="5 s", code="Timeout"), ())
    assert step_of(TOOL, events=events).failure is None
