"""A process that goes on sorting reads only the runs that new events may join, and each of those once."""

import json
import random
import statistics

import pytest
from monitoring import check_all, result_of, rules_in
from recorded import EPOCH, call, documents, event, prompt
from stored_runs import ROWS, agent_events
from support import assistant, orders, user

from unsilent.formats.otlp_events import otlp_events
from unsilent.model import Event, Settings
from unsilent.store import Selection, open_store, readings, rows

LONG = "The pump in bay four was found leaking on Monday, and the night crew shut its valve."


def relayed(messages, reply="Here you are.", **fields):
    return call(messages, reply, lane=None, **fields)


def strangers(count, topic="x"):
    return [relayed(f"Question {n} of {topic}", f"Answer {n} to {topic}") for n in range(count)]


def used_tool(**fields):
    sent = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "search", "arguments": {"q": "tea"}}}
    answer = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "green"}]}}
    return event("http", lane=None, method="POST", url="http://localhost/mcp", request=sent, response=answer, **fields)


def embedded(*texts):
    return event("http", lane=None, method="POST", url="http://localhost/v1/embeddings", request={"input": texts})


def wishing(tool, arguments="{}", id="call_0123456789abcdef"):
    wish = {"id": id, "type": "function", "function": {"name": tool, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [wish]}


def sorted_in_parts(folder, events, size):
    with open_store(folder, Settings()) as store:
        for start in range(0, len(events), size):
            store.add(events[start : start + size], "app")
            store.sort()
        runs = store.runs(Selection(inactive_too=True))
        return sorted(sorted(one.head["id"] for one in store.events(run.id)) for run in runs)


def continued():
    first, between = relayed("What of the pump?", LONG), strangers(40)
    last = relayed([user("What of the pump?"), assistant(LONG), user("And then?")])
    return [first, *between, last], [first, last]


def continued_out_of_order():
    (first, *between, last), together = continued()
    return [last, *between, first], together


def ended_late():
    (first, *between, last), _ = continued()
    start = Event(
        {name: first.head[name] for name in ("kind", "id", "started", "method", "url")},
        {"request": first.bodies["request"]},
    )
    end = Event(
        {name: first.head[name] for name in ("kind", "id", "ended", "status")}, {"response": first.bodies["response"]}
    )
    return [start, *between, end, last], [start, end, last]


def quoted():
    first, between, last = (
        relayed("What of the pump?", LONG),
        strangers(5),
        relayed(f"Put this shortly: {LONG} Thanks."),
    )
    return [first, *between, last], [first, last]


def quoted_out_of_order():
    (first, *between, last), together = quoted()
    return [last, *between, first], together


def handed_over():
    first, between = relayed("I want a refund", wishing("transfer_to_billing")), strangers(3)
    last = relayed([{"role": "system", "content": "You do the billing."}, user("I want a refund")])
    return [first, *between, last], [first, last]


def tool_asked_for():
    first, between, last = relayed("Look up tea", wishing("search", '{"q": "tea"}')), strangers(20), used_tool()
    return [first, *between, last], [first, last]


def query_embedded():
    before, query, asking = strangers(10), embedded("pumps"), relayed("What of the pump?")
    return [*before, query, asking], [query, asking]


@pytest.mark.parametrize(
    "scene",
    [
        continued, continued_out_of_order, ended_late, quoted, quoted_out_of_order, handed_over, tool_asked_for,
        query_embedded,
    ],
)  # fmt: skip
def test_events_that_come_one_by_one_make_the_same_runs_as_all_at_once(tmp_path, scene):
    events, together = scene()
    runs = sorted_in_parts(tmp_path / "a", events, 1)
    assert runs == sorted_in_parts(tmp_path / "b", events, len(events))
    assert sorted(one.head["id"] for one in together) in runs


@pytest.mark.parametrize(("between", "runs"), [(7, 8), (8, 10)])
def test_a_quotation_reaches_as_far_back_one_by_one_as_all_at_once(tmp_path, between, runs):
    events = [relayed("What of the pump?", LONG), *strangers(between), relayed(f"Put this shortly: {LONG} Thanks.")]
    one_by_one = sorted_in_parts(tmp_path / "a", events, 1)
    assert one_by_one == sorted_in_parts(tmp_path / "b", events, len(events)) and len(one_by_one) == runs


def test_a_run_that_is_read_for_another_reason_is_not_joined_by_a_quotation_from_afar(tmp_path):
    first, between = relayed("What of the pump?", LONG), strangers(20)
    more = [relayed(f"Shorten: {LONG} Thanks."), relayed([user("What of the pump?"), assistant(LONG), user("So?")])]
    events = [first, *between, *more]
    in_two = sorted_in_parts(tmp_path / "a", events, 21)
    assert in_two == sorted_in_parts(tmp_path / "b", events, len(events)) and [more[0].head["id"]] in in_two


def test_an_index_is_lent_to_a_call_that_comes_much_later(store):
    texts = [f"The depot number {n} was inspected and its repairs were put at {n * 371} pounds." for n in range(5)]
    for some in ([embedded(*texts), *strangers(12)], strangers(12, "y"), [relayed(f"{texts[3]}\nAnd number 3?")]):
        store.add(some, "serve")
        store.sort()
    assert [step.kind for step in store.recording(store.runs()[0].id).steps] == ["embedding", "model"]


@pytest.fixture
def read(monkeypatch):
    """How many events each reading has had."""
    sizes, read_events = [], readings.read_events
    for module in ("store.readings", "monitor.checking"):
        monkeypatch.setattr(f"unsilent.{module}.read_events", lambda some: sizes.append(len(some)) or read_events(some))
    return sizes


def test_a_new_call_costs_no_reading_of_other_runs_unless_another_process_has_changed_them(store, place, read):
    first, second, third = strangers(30), *([relayed(question, LONG)] for question in ("Tea?", "Tax?"))
    for some in (first, second):
        store.add(some, "serve")
        store.sort()
    with open_store(place, Settings()) as other:
        other.add([relayed([user("Tea?"), assistant(LONG), user("More?")], "No more.")], "serve")
        other.sort()
    store.add(third, "serve")
    store.sort()
    assert read == [30, 1, 32, 3]


def trace(name, sent):
    """A tool's 30 records, and a call that is sent some of them."""

    def span(number, kind, fields):
        times = {"startTimeUnixNano": (EPOCH + number) * 10**9, "endTimeUnixNano": (EPOCH + number + 1) * 10**9}
        given = {"openinference.span.kind": kind, **fields}.items()
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in given]
        return {"traceId": name * 32, "spanId": f"{name}{number:015}", "name": kind, "attributes": pairs, **times}

    said = {"input_messages.0.message.role": "user", "input_messages.0.message.content": prompt(sent, f"Sum {name}")}
    spans = [
        span(1, "TOOL", {"tool.name": "orders", "output.value": json.dumps(orders(30))}),
        span(2, "LLM", {f"llm.{key}": value for key, value in said.items()}),
    ]
    return otlp_events({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def test_a_run_is_read_once_for_its_sorting_and_its_check(store, read, monkeypatch):
    monkeypatch.setattr(rows, "of_run", None)
    store.add([*trace("a", orders(10)), *trace("b", orders(30)), *agent_events("marked", sent=ROWS[:10])], "serve")
    check_all(store)
    assert read == [2, 2, 5]
    runs = [store.find(name)[0].id for name in ("aaaa", "bbbb", "marked")]
    assert [rules_in(store, run) for run in runs] == [["records-dropped"], [], ["records-dropped"]]


def test_calls_that_were_sorted_together_are_not_fetched_again_for_their_checks(store, read, monkeypatch):
    monkeypatch.setattr(rows, "of_run", None)
    store.add(strangers(3), "serve")
    check_all(store)
    assert read == [3, 1, 1, 1]
    assert [result_of(store, run.id).crashes for run in store.runs()] == [()] * 3


def test_a_run_that_has_grown_since_it_was_read_is_checked_whole(store, place):
    *before, answer, end = agent_events("r", sent=ROWS[:10])
    store.add(before, "app")
    store.checks.sort()
    with open_store(place, Settings()) as other:
        other.add([answer, end], "app")
        other.sort()
    check_all(store)
    assert result_of(store, "r").headline.startswith("the model saw 10 of the 30")


def test_what_is_kept_for_checks_is_bounded(store, read, monkeypatch):
    monkeypatch.setattr(readings, "MOST_BYTES", 25_000)
    store.add([one for run in "abc" for one in agent_events(run)], "app")
    check_all(store)
    assert read == [5] * 5


def job(kind, name, lane):
    """What one task or thread of a recorded program does, a step at a time."""
    question = f"What is known of {name}?"
    if kind == "search":
        yield event("retrieval", "search", input=question, documents=documents([f"On {name}."]), lane=lane)
        yield call(f"On {name}.\n{question}", f"Little of {name}.", lane=lane)
    elif kind == "batch":
        yield event("source", "orders", output=orders(3), lane=lane)
        for number in range(3):
            yield call(f"Sum part {number} of {name}", f"{number} {name}", lane=lane)
    elif kind == "agent":
        wish = wishing("search", json.dumps({"q": name}), id=f"call_{name:_>16}")
        yield call(question, wish, lane=lane)
        yield event("tool", "search", input={"q": name}, output=name, lane=lane)
        yield call(f"Shorten {name}", f"{name}!", lane=lane)
        result = {"role": "tool", "tool_call_id": f"call_{name:_>16}", "content": f"{name}!"}
        yield call([user(question), wish, result], f"So much of {name}.", lane=lane)
    else:
        yield call(question, f"Nothing of {name}.", lane=lane)
        yield event("exception", error={"type": "KeyError"}, lane=lane)


def busy_program(seed, count):
    """Some of its lanes are far slower than others."""
    chance, lanes, events = random.Random(seed), {f"{n % 2}-{n}": iter(()) for n in range(6)}, []
    while len(events) < count:
        [lane] = chance.choices(list(lanes), weights=(1, 1, 3, 3, 20, 20))
        if step := next(lanes[lane], None):
            events.append(step)
        else:
            lanes[lane] = job(chance.choice(("search", "batch", "agent", "crash")), f"n{len(events)}{lane}", lane)
    return events


def test_the_lanes_of_a_busy_program_are_sorted_as_if_all_were_read_again(tmp_path, read):
    events = busy_program(seed=1, count=200)
    assert sorted_in_parts(tmp_path / "a", events, 5) == sorted_in_parts(tmp_path / "b", events, len(events))
    assert statistics.median(size for size in read[-21:] if size > 5) < 0.7 * len(events)
