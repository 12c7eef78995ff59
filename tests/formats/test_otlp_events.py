"""Spans that went through the store's events must read as they do from a file."""

import gzip
import json
import math
from collections import Counter
from pathlib import Path

import msgspec
import pytest
from formats.otlp_bodies import CHAT, TRACE, flat, logs, pairs, read_bodies, span, span_id, traces, value
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.formats import read_recording
from unsilent.formats.content import Content
from unsilent.formats.otlp import spans_in
from unsilent.formats.otlp_events import otlp_events, steps_of_span_events
from unsilent.formats.spans.stored import unpacked_span
from unsilent.model import Event

TRACES = Path(__file__).parents[1] / "traces"
LONG = "记录" * 200


def plain(steps):
    return msgspec.to_builtins(list(steps))


def message(role, text, time):
    return {"eventName": f"gen_ai.{role}.message", "body": value({"content": text}), "timeUnixNano": str(time)}


@pytest.mark.parametrize("path", sorted(TRACES.glob("*/*/otlp.json.gz")), ids=lambda path: path.parent.name)
def test_events_give_the_same_steps_as_the_file(path):
    content = Content(gzip.decompress(path.read_bytes()).decode())
    events = [
        event
        for entry in content.entries
        for event in otlp_events(entry.value, line=None if content.is_one_document else entry.line)
    ]
    expected = read_recording("file", path.read_bytes()).steps
    assert expected
    assert plain(steps_of_span_events(events + events)) == plain(expected)
    assert max(len(json.dumps(event.head)) for event in events if "error" not in event.head) < 1000


KEYS = st.sampled_from(["a", "details", "resource", "moved", "2.a", "3.a", "attributes", "", "\ud83d"])
VALUES = st.recursive(
    st.sampled_from(["", "x", LONG, LONG + "\ud83d", "\ud83d", 0, -(2**63), 0.5, math.inf, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES, max_size=2))
def test_a_span_loses_nothing(attributes, in_event):
    events = [{"name": "exception", "attributes": pairs(in_event), "timeUnixNano": "5"}]
    body = traces(span(2, attributes, 1, events=events, status={"code": 2}, droppedAttributesCount=3))
    (event,), (expected,) = otlp_events(body), spans_in(body, None)
    assert repr(unpacked_span(event)) == repr(expected)


def test_long_strings_are_bodies_named_after_their_key():
    (event,) = otlp_events(traces(span(1, {"input.value": LONG, "config": {"api_key": "k" * 300}})))
    assert event.bodies["input.value"] == LONG.encode()
    assert [body for name, body in event.bodies.items() if name.endswith(".api_key")] == [b"k" * 300]


TEXTS = st.sampled_from(
    ["short", LONG, LONG + '"\n', LONG + "\ud83d", "x" * 300, "\0llm.input_messages.0.message.content"]
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(TEXTS, max_size=12), st.lists(TEXTS, max_size=12), st.booleans())
def test_a_request_that_repeats_its_messages_comes_back_exactly(flattened, others, as_ascii):
    whole = json.dumps({"messages": [{"content": text} for text in others + flattened]}, ensure_ascii=as_ascii)
    attributes = {"input.value": whole} | flat("input", *(("user", text) for text in flattened))
    (event,) = otlp_events(traces(span(1, attributes)))
    assert list(unpacked_span(event).attributes.items()) == list(attributes.items())


def test_a_message_that_the_request_repeats_is_kept_once():
    whole = json.dumps({"messages": [{"role": "tool", "content": LONG}]}, ensure_ascii=False)
    (event,) = otlp_events(traces(span(1, {"input.value": whole} | flat("input", ("tool", LONG)))))
    assert b"".join(event.bodies.values()).count(LONG.encode()) == 1


def test_tags():
    attributes = {"user.id": 7, "metadata": '{"thread_id": "t"}', "http.request.header.x-request-id": ["r"]}
    body = traces(span(1, attributes))
    body["resourceSpans"][0]["resource"] = {"attributes": pairs({"service.version": "1.2"})}
    assert otlp_events(body)[0].head["tags"] == {"user": "7", "session": "t", "request_id": "r", "release": "1.2"}


def test_log_records_join_their_span_in_either_order_and_count_once():
    records = [message("user", "again", 5), message("user", "again", 5), message("user", LONG, 6)]
    bodies = [traces(span(1, CHAT)), logs(1, *records)]
    spans, logged = map(otlp_events, bodies)
    rebatched = otlp_events(logs(1, records[2]))
    (step,) = steps_of_span_events(logged + rebatched + spans)
    assert [sent.text for sent in step.request.messages] == ["again", "again", LONG]
    assert step.id == read_bodies(*bodies).steps[0].id


def test_records_without_a_time_are_told_apart_by_their_batch():
    first, second = (otlp_events(logs(1, message("system", "s", 0), message("user", text, 0))) for text in "ab")
    assert first[0].head["id"] != second[0].head["id"]


def test_other_log_records_are_kept_from_warning_up_and_the_rest_counted():
    left_out = Counter()
    warning = {"severityNumber": 13, "body": value("cut"), "timeUnixNano": "2000000000"}
    failure = {"severityText": "Error", "attributes": pairs({"exception.type": "KeyError"})}
    body = logs(1, warning, failure, {"severityNumber": 9}, {}, warning | {"traceId": ""})
    first, second = otlp_events(body, left_out=left_out)
    assert first.bodies == {"output": b"cut"}
    expected = {"kind": "log", "level": "WARNING", "trace": TRACE, "parent": span_id(1), "started": 2.0}
    assert first.head.items() >= expected.items()
    assert (second.head["level"], second.head["error"]) == ("ERROR", {"type": "KeyError"})
    assert left_out == {"log records below warning level": 2, "log records outside any trace": 1}


def test_spans_without_ids_stay_apart():
    events = otlp_events(traces(span(1, {}, spanId=""), span(2, {}, spanId="")))
    assert len({event.head["id"] for event in events}) == 2
    assert [step.id for step in steps_of_span_events(events)] == ["span-1", "span-2"]


@pytest.mark.parametrize("details", [b"{", b"[]", b'{"moved": {"x": [1, 2]}}', b'{"attributes": 1, "moved": {"x": 1}}'])
def test_an_edited_event_still_reads(details):
    event = Event({"kind": "span", "id": "1", "started": "x"}, {"details": details, "x": b"\xff"})
    assert unpacked_span(event).attributes == {"x": "\ufffd"}
