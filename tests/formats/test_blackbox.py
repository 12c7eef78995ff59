"""The black-box file's records."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import ROWS, agent_events, event

from unsilent.formats import blackbox, read_event_log, read_recording
from unsilent.model import Event, UnreadableInput
from unsilent.text.pieces import HOLE

EVENTS = agent_events("r1", at=1e9, question="订单有多少？" * 30)
quick = settings(derandomize=True, max_examples=150, deadline=None)
texts = st.text(st.characters() | st.sampled_from("\n\r\x1b\u2028\ufeff\ud800{"), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
messages = st.lists(st.builds(lambda text: {"role": "user", "content": text * 30}, texts), max_size=4)
bodies = (
    st.binary(max_size=20)
    | st.binary(min_size=1, max_size=9).map(lambda data: data * 300 + HOLE)
    | messages.map(lambda said: json.dumps({"messages": said}, ensure_ascii=False).encode("utf-8", "surrogatepass"))
)


def box(events, run="r1"):
    return b"".join(blackbox.black_box_lines(run, events, {}))


@quick
@given(st.lists(st.tuples(values, st.dictionaries(texts, bodies, max_size=3)), max_size=4))
def test_any_events_come_back_byte_for_byte(contents):
    events = [Event({"kind": "step", "id": "s", "run": "r1", "note": note}, held) for note, held in contents]
    log = read_event_log(box(events))
    assert (log.events, log.problems) == (events, [])


@quick
@given(st.integers(box(EVENTS).index(b"\n"), len(box(EVENTS)) - 2))
def test_a_cut_anywhere_is_noticed_and_what_came_before_is_read(size):
    data = box(EVENTS)[:size]
    log = read_event_log(data)
    read = [found for found in log.events if found.head["kind"] != "lost"]
    assert read == EVENTS[: len(read)]
    assert len(read) >= data[: data.rfind(b"\n") + 1].count(b'{"event"')
    assert "black-box file" in log.problems[-1]


@quick
@given(
    st.sampled_from(["piece", "event", "end", "unsilent_black_box"]),
    values,
    st.sampled_from(["data", "bodies", "run"]),
    values,
)
def test_any_record_is_read_or_explained(kind, value, field, content):
    lines = box(EVENTS).splitlines(keepends=True)
    data = b"".join([lines[0], json.dumps({kind: value, field: content}).encode() + b"\n", *lines[1:]])
    try:
        assert len(read_recording("", data).steps) >= 3
    except UnreadableInput as error:
        assert kind == "unsilent_black_box"
        assert "black-box" in str(error)


@quick
@given(
    st.sampled_from(["http", "tool", "run", "retrieval", "exit", "lost", "span", "span-log", "approval", "parsed"]),
    st.dictionaries(
        st.sampled_from(
            [
                "id",
                "parent",
                "started",
                "ended",
                "tags",
                "error",
                "gaps",
                "limits",
                "url",
                "status",
                "outcome",
                "layer",
                "trace",
                "count",
                "name",
            ]
        ),
        values,
        max_size=4,
    ),
)
def test_any_head_is_read(kind, fields):
    odd = Event({"kind": kind, "id": "odd", **fields})
    assert len(read_recording("", box([*EVENTS, odd])).steps) >= 3


def test_a_resent_message_is_written_once():
    again = [event("http", f"again-{number}", "r1", EVENTS[3].bodies) for number in range(20)]
    assert box([*EVENTS, *again]).count(ROWS[29]["tracking"].encode()) == 2, "as it returned, and as it was sent"


def test_a_damaged_piece_costs_only_the_events_that_need_it():
    lines = box(EVENTS).splitlines(keepends=True)
    [number] = [number for number, line in enumerate(lines) if b'"data": "[{\\"id' in line]
    lines[number] = lines[number][:50] + b"\n"
    recording = read_recording("", b"".join(lines))
    assert [step.kind for step in recording.steps] == ["model", "model"]
    assert "which is missing" in recording.problems[1]
    assert recording.problems[2:] == ("the black-box file is damaged: 4 of its 5 events could be read",)


def test_joined_files_keep_their_own_pieces():
    other = agent_events("r2", rows=ROWS[::-1])
    assert read_event_log(box(EVENTS) + box(other, "r2")).events == [*EVENTS, *other]


def test_a_file_that_swells_past_the_limit_is_refused():
    header, piece = {"unsilent_black_box": 1, "run": "r1"}, {"piece": 0, "data": "x" * 2**20}
    swelling = {"event": {"kind": "tool", "id": "t"}, "bodies": {"output": [0] * 5000}}
    with pytest.raises(UnreadableInput, match="more than 1 GiB"):
        read_recording("", "\n".join(map(json.dumps, (header, piece, swelling))).encode())
