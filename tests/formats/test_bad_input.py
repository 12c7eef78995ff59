import contextlib
import copy
import gzip
import json

import pytest
from formats.otlp_bodies import TOOL, logs, span, traces
from formats.test_data_spans import TOOL_MESSAGE
from formats.test_model_spans import CHAT_MESSAGES, CONVENTIONS
from formats.test_otlp import EVENTS
from hypothesis import given, settings
from hypothesis import strategies as st
from protocols.http_calls import completion
from protocols.test_mcp import BLOCKS, REQUEST
from protocols.test_openai_responses import OUTPUT
from protocols.test_streams import STREAMS

from unsilent.formats import UnknownFormat, read_recording
from unsilent.formats.gunzip import gunzip
from unsilent.model import UnreadableInput
from unsilent.protocols.streams import read_stream

LINE = json.dumps({"request": {"messages": CHAT_MESSAGES}, "response": completion()}).encode() + b"\n"
EVERY_PROMPT = {
    "messages": CHAT_MESSAGES,
    "input": OUTPUT,
    "contents": [{"role": "user", "parts": [{"text": "a"}, {"functionResponse": {"response": {"result": 1}}}]}],
    "prompt": "P",
    "tools": [{"function": {"name": "f"}}],
}
SAMPLES = [
    *(
        {"url": url, "request": EVERY_PROMPT, "response_stream": read_stream(text).chunks}
        for url, text in STREAMS.items()
    ),
    {"request": REQUEST, "response": {"id": 3, "result": {"content": BLOCKS}}, "status": 200, "started": 1},
    {"request": {"messages": CHAT_MESSAGES}, "response": completion(usage={"prompt_tokens": 1})},
    *(traces(span(1, attributes, status={"code": 2}), span(2, attributes, 1)) for attributes in CONVENTIONS.values()),
    traces(span(1, TOOL | {"output.value": TOOL_MESSAGE})),
    logs(1, *EVENTS),
]
WORDS = st.sampled_from(
    ["type", "text", "content", "role", "tool", "error", "parts", "choices", "index", "{", "\ud83d"]
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def read_or_refuse(data):
    with contextlib.suppress(UnreadableInput):
        for step in read_recording("file", data).steps:
            assert (step.request is not None) == (step.kind in ("model", "embedding"))
            assert all(isinstance(message.text, str) for message in (step.request.messages if step.request else ()))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 999), ANY_JSON), min_size=1, max_size=4))
def test_any_json_in_any_place_never_crashes(sample, changes):
    sample = copy.deepcopy(sample)
    spots = list(places(sample))
    for number, value in changes:
        holder, key = spots[number % len(spots)]
        holder[key] = value
    read_or_refuse(json.dumps(sample).encode())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from([LINE, gzip.compress(LINE, mtime=0)]),
    st.integers(0, len(LINE)),
    st.binary(max_size=8),
    st.booleans(),
)
def test_any_bytes_never_crash(data, position, noise, keeps_rest):
    read_or_refuse(data[:position] + noise + data[position:] * keeps_rest)


@pytest.mark.parametrize("depth", [300, 900, 100_000])
def test_deep_nesting_never_crashes(depth):
    for sample in (LINE, json.dumps(traces(span(1, TOOL | {"output.value": "S"}))).encode()):
        read_or_refuse(sample.replace(b'"S"', b"[" * depth + b"]" * depth))


@pytest.mark.parametrize(
    ("data", "start"),
    [
        (b"", "the file is empty"),
        (b"id,name\n1,Ann\n", "line 1, column 1: not a known trace format"),
        (b"\x89PNG\r\n\x1a\n\0\0", "line 1, column 1: not a known trace format"),
        (b"# Example\n\nA log\nlooks\nlike this:\n" + LINE, "line 1, column 1: not a known trace format"),
        (
            b'{"name": "app", "\\u001b": 1}',
            r"line 1: not a known trace format (an object with the keys 'name', '\x1b')",
        ),
        (b'{"request": "GET /", "response": 200}', "line 1: not a known trace format"),
        (b"{\n  // a comment\n}", "line 2, column 3: expected a key in double quotes"),
    ],
)
def test_not_a_trace(data, start):
    with pytest.raises(UnknownFormat) as raised:
        read_recording("file", data)
    assert str(raised.value).startswith(start)
    assert "a wire log (JSON Lines with `request` and `response`)" in str(raised.value)


def test_python_reprs_are_a_broken_log():
    with pytest.raises(UnreadableInput, match=r"^line 1, column 2: expected a key in double quotes$"):
        read_recording("file", LINE.replace(b'"', b"'"))


def test_trailing_comma_is_named():
    with pytest.raises(UnreadableInput, match=r"^line 1, column 1[56]: expected no comma before the closing bracket$"):
        read_recording("file", b'{"request": {},}')


def test_many_broken_lines_that_are_indented():
    recording = read_recording("file", (b"  " + LINE + b"  " + LINE[:11] + b"\n") * 500)
    assert [step.line for step in recording.steps] == list(range(1, 1000, 2))
    assert recording.problems[-1] == "line 1000, column 14: the JSON is cut off; expected more; the line was skipped"


def test_torn_gzip_keeps_its_whole_lines():
    packed = gzip.compress(LINE * 3, compresslevel=0)[:-20]
    recording = read_recording("file", packed)
    assert [step.line for step in recording.steps] == [1, 2]
    assert recording.problems[1] == f"the gzip data ends early, at byte {len(packed):,}; what came before was read"


def test_gzip_with_a_wrong_checksum_keeps_its_lines():
    packed = gzip.compress(LINE * 3)[:-8] + bytes(8)
    recording = read_recording("file", packed)
    assert [step.line for step in recording.steps] == [1, 2, 3]
    assert recording.problems == (f"the gzip data is damaged near byte {len(packed) - 5}; what came before was read",)


def test_gzip_over_the_limit():
    with pytest.raises(UnreadableInput, match=r"^it unpacks to more than 1 MiB, the limit for gzip"):
        gunzip(gzip.compress(bytes(2**20 + 1)), max_bytes=2**20)
