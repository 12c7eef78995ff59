"""The hand-written decoder against the real protobuf library."""

import contextlib
import gzip

import msgspec
import pytest
from google.protobuf.json_format import MessageToDict
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from unsilent.formats import UnknownFormat, read_recording
from unsilent.formats.otlp_events import otlp_events
from unsilent.formats.otlp_protobuf import BadProtobuf, decode_protobuf

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def message(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def few(items):
    return st.lists(items, max_size=3)


def pairs(values):
    return few(message({"key": TEXT.filter(bool)}, value=values))


TEXT = st.text(max_size=8) | st.sampled_from(["截" * 50, "x" * 127, "x" * 128, "x" * 20_000])
TIME, COUNT = st.integers(0, 2**64 - 1), st.integers(0, 2**32 - 1)
TRACE_ID, SPAN_ID = (st.binary(min_size=size, max_size=size) for size in (16, 8))
VALUE = st.recursive(
    st.just({})
    | message({"string_value": TEXT})
    | message({"bool_value": st.booleans()})
    | message({"int_value": st.integers(-(2**63), 2**63 - 1)})
    | message({"double_value": st.floats(allow_nan=False, allow_infinity=False)})
    | message({"bytes_value": st.binary(max_size=5)}),
    lambda inner: (
        message({"array_value": message(values=few(inner))}) | message({"kvlist_value": message(values=pairs(inner))})
    ),
    max_leaves=4,
)
ATTRIBUTES = pairs(VALUE)
SPAN = message(
    {"trace_id": TRACE_ID, "span_id": SPAN_ID, "attributes": ATTRIBUTES},
    parent_span_id=SPAN_ID,
    name=TEXT,
    flags=COUNT,
    kind=st.integers(0, 5),
    start_time_unix_nano=TIME,
    end_time_unix_nano=TIME,
    dropped_attributes_count=COUNT,
    dropped_events_count=COUNT,
    events=few(message(name=TEXT, time_unix_nano=TIME, attributes=ATTRIBUTES)),
    links=few(message(trace_id=TRACE_ID)),
    status=message(message=TEXT, code=st.integers(0, 2)),
)
LOG = message(
    {"event_name": st.sampled_from(["", "gen_ai.choice"]), "severity_number": st.integers(0, 24), "body": VALUE},
    trace_id=TRACE_ID,
    span_id=SPAN_ID,
    time_unix_nano=TIME,
    observed_time_unix_nano=TIME,
    severity_text=TEXT,
    attributes=ATTRIBUTES,
    flags=COUNT,
)


def requests(kind, signal, records, record):
    scoped = message({records: st.lists(record, min_size=1, max_size=2)}, scope=message(name=TEXT, version=TEXT))
    scopes = {f"scope_{signal}": st.lists(scoped, min_size=1, max_size=2)}
    group = message(scopes, resource=message(attributes=ATTRIBUTES), schema_url=TEXT)
    return st.lists(group, min_size=1, max_size=2).map(lambda groups: kind(**{f"resource_{signal}": groups}))


REQUESTS = requests(ExportTraceServiceRequest, "spans", "spans", SPAN) | requests(
    ExportLogsServiceRequest, "logs", "log_records", LOG
)


def one_span(*attributes, number=1):
    span = {"trace_id": b"t" * 16, "span_id": bytes([number]) * 8, "name": "look", "attributes": attributes}
    return ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [span]}]}]).SerializeToString()


@quick
@given(REQUESTS)
def test_bytes_give_the_same_events_as_the_library_s_json(request):
    assert otlp_events(request.SerializeToString()) == otlp_events(MessageToDict(request))


@quick
@given(REQUESTS, st.data())
def test_damage_is_refused_or_read_but_never_a_crash(request, choices):
    data = bytearray(request.SerializeToString())
    for _ in range(3):
        data[choices.draw(st.integers(0, min(len(data) - 1, 300)))] = choices.draw(st.integers(0, 255))
    with contextlib.suppress(BadProtobuf):
        assert msgspec.json.encode([event.head for event in otlp_events(bytes(data))])


def test_every_cut_is_refused():
    data = one_span({"key": "a", "value": {"string_value": "x" * 200}})
    for size in range(1, len(data)):
        with pytest.raises(BadProtobuf, match=r"^byte \d+: (a field of .* is cut off|a number does not end)"):
            decode_protobuf(data[:size])


def test_deep_nesting_is_refused():
    def sized(tag, content):
        return bytes([tag, len(content) & 0x7F | 0x80, len(content) >> 7]) + content

    value = b""
    for _ in range(2000):
        value = sized(0x2A, sized(0x0A, value))
    with pytest.raises(BadProtobuf, match="nested more than 100 levels"):
        decode_protobuf(sized(0x0A, sized(0x12, sized(0x12, sized(0x2A, value)))), "Logs")


def test_half_a_character_does_not_lose_the_batch():
    data = one_span({"key": "a", "value": {"string_value": "abc"}}).replace(b"abc", b"a\xe6\x88")
    assert b'"a\xef\xbf\xbd"' in otlp_events(data)[0].bodies["details"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_binary_file_is_read(pack):
    recording = read_recording("file", pack(one_span() + one_span(number=2)))
    assert (recording.format, [step.id for step in recording.steps]) == ("otlp", ["01" * 8, "02" * 8])


def test_text_that_starts_with_a_new_line_is_not_taken_for_protobuf():
    with pytest.raises(UnknownFormat):
        read_recording("file", b"\n\nsome prose")
