"""Our own events, read as steps."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorded import call, checked, event
from support import URL

from unsilent.formats.events import read_events
from unsilent.model import Event
from unsilent.protocols import Exchange, Pool, read_exchange

REQUEST = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hello"}]}
HALF = 'data: {"choices":[{"index":0,"delta":{"content":"Hel"},"finish_reason":null}]}\n\n'


def streamed(**fields):
    return read_events([event("http", method="POST", url=URL, status=200, request=REQUEST, stream=HALF, **fields)])[0][
        0
    ]


def test_a_start_and_an_end_are_one_step():
    start = Event({"kind": "tool", "id": "a", "name": "load", "started": 1.0, "lane": "1-a"}, {"input": b"{}"})
    end = Event({"kind": "tool", "id": "a", "ended": 2.0, "error": {"type": "KeyError", "message": "'x'"}})
    [step], problems = read_events([start, end])
    assert (step.name, step.input, step.ended, step.failure.code, step.gaps, problems) == (
        "load",
        "{}",
        2.0,
        "KeyError",
        (),
        [],
    )
    [step], _ = read_events([start])
    assert step.outcome == "unfinished" and step.has_gap("output")


@pytest.mark.parametrize("outcome", ["abandoned", "cancelled", "disconnected"])
def test_a_reply_that_the_client_gave_up_is_a_gap_and_not_the_servers_fault(outcome):
    step = streamed(outcome=outcome)
    assert (step.reply.message.text, step.reply.ended_early, step.failure, step.has_gap("output")) == (
        "Hel",
        False,
        None,
        True,
    )


def test_a_reply_that_the_server_cut_ended_early():
    assert streamed(outcome="cut", error={"type": "RemoteProtocolError", "message": "closed"}).reply.ended_early


def test_a_tools_own_http_call_is_in_the_external_layer():
    [step], _ = read_events(
        [event("http", method="GET", url="https://api.example.com/v1/models?key=1", status=503, external=True)]
    )
    assert (step.kind, step.layer, step.name, step.failure.status) == (
        "external",
        "external",
        "GET https://api.example.com/v1/models",
        503,
    )


def test_an_mcp_call_seen_in_the_client_and_on_the_wire_is_one_step():
    in_client = event("tool", "list", output="whole")
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list"}}
    on_wire = event("http", method="POST", url="http://localhost/mcp", request=request, lane="1-b")
    later = event("http", method="POST", url="http://localhost/mcp", request=request, lane="1-b")
    in_client.head["ended"] = on_wire.head["ended"]
    assert [step.id for step in read_events([in_client, on_wire, later])[0]] == [in_client.head["id"], later.head["id"]]


def test_a_runs_last_tags_hold_for_all_its_steps():
    bounds = {"kind": "run", "id": "r", "run": "r"}
    events = [
        Event({**bounds, "tags": {"user": "a", "release": "1"}}),
        call("Hi", run="r"),
        Event({**bounds, "tags": {"user": "b"}}),
    ]
    [step], _ = read_events(events)
    assert (step.user, step.release) == ("b", "1")


def test_our_own_losses_are_shown():
    report = checked(call("Hi"), event("lost", "the disk is full", count=3), event("lost", "the disk is full", count=4))
    assert "7 events could not be recorded: the disk is full" in str(report)


@pytest.mark.parametrize(
    ("url", "request_", "response"),
    [
        (
            "/v2/rerank",
            {"query": "q", "documents": ["a", {"text": "b"}, "c"], "top_n": 2},
            {"results": [{"index": 2}, {"index": 1}]},
        ),
        (
            "/v1/rerank",
            {"query": "q", "documents": ["a", "b", "c"], "top_k": 2},
            {"data": [{"index": 2}, {"index": 1}]},
        ),
        ("/rerank", {"query": "q", "texts": ["a", "b", "c"]}, [{"index": 2}, {"index": 1}, {"index": 9}]),
        (
            "/services/rerank/text-rerank/text-rerank",
            {"input": {"query": "q", "documents": ["a", "b", "c"]}},
            {"output": {"results": [{"index": 2}, {"index": 1}]}},
        ),
    ],
)
def test_rerank_calls(url, request_, response):
    step = read_exchange(
        Exchange(id="1", method="POST", url=url, request=request_, status=200, response=response), Pool()
    )
    assert (step.kind, step.input, [d.text for d in step.documents], len(step.candidates)) == (
        "rerank",
        "q",
        ["c", "b"],
        3,
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["part", "type", "value", "user"]), inner, max_size=2)
    ),
    max_leaves=4,
)
FIELDS = [
    "name", "parent", "started", "ended", "lane", "layer", "error", "outcome", "tags", "limits", "gaps", "status",
    "url", "signal", "total", "keys", "count", "run",
]  # fmt: skip
HEADS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["http", "tool", "source", "run", "exit", "lost", "approval", "new"]),
        "id": st.sampled_from("ab"),
    },
    optional=dict.fromkeys(FIELDS, VALUES),
)
BODIES = st.dictionaries(
    st.sampled_from(["request", "response", "stream", "output", "documents"]), st.binary(max_size=8)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.builds(Event, HEADS, BODIES), max_size=3))
def test_odd_heads_give_at_most_one_step_for_each_id(events):
    steps, _ = read_events(events)
    assert len({step.id for step in steps}) == len(steps) <= len({event.head["id"] for event in events})
    assert len(checked(*events).runs) <= 1


def test_an_early_break_is_one_thing_that_could_not_be_checked():
    left = event("http", method="POST", url=URL, status=200, request=REQUEST, stream=HALF, outcome="abandoned")
    assert [s.reason for s in checked(left).runs[0].skipped] == ["the program stopped reading the reply before its end"]


def test_an_exception_that_escaped_a_run_is_its_last_step():
    asked = call("Hi", run="r")
    end = Event({"kind": "run", "id": "r", "run": "r", "ended": asked.head["ended"], "error": {"type": "KeyError"}})
    assert [(s.kind, s.failure and s.failure.code) for s in read_events([asked, end])[0]] == [
        ("model", None),
        ("exception", "KeyError"),
    ]
