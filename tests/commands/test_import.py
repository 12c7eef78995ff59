"""`import`: a stored trace says what its file says."""

import gzip
import json
from pathlib import Path

import pytest
from msgspec import to_builtins
from msgspec.structs import replace
from secrets_made_up import key
from stored_runs import ROWS, as_json, cli, gist, listed, the_store, write_lines
from support import TRACES, URL, Agent, assistant, exchange, user

from unsilent.formats import choosing, read_recording, wire
from unsilent.formats.events import read_events

CASES = sorted(path.parent for path in TRACES.glob("*/*/truth.json"))
CHUNKS = [{"choices": [{"index": 0, "delta": {"content": text}}]} for text in ("Use ", key()[:20], key()[20:], " 好")]
SSE = [f"data: {json.dumps(chunk)}\n\n" for chunk in CHUNKS]
ASKED = {"url": URL, "status": 200, "request": {"model": "test", "messages": [user("Which key?")]}}


def lossy():
    return Agent().ask("How many orders are there?").call("list_orders", ROWS, sent=ROWS[:20]).answer()


def verdicts(report):
    found = [(run["id"], run["steps"], run["skipped"], run["findings"]) for run in report["runs"]]
    counts = lambda loss: loss and (loss["before"], loss["after"])  # noqa: E731
    return [(*run, [(f["id"], f["severity"], f["step"], counts(f["loss"])) for f in all]) for *run, all in found]


def stored_steps():
    with the_store() as store:
        return [step for run in store.runs()[::-1] for step in read_events(store.events(run.id))[0]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_real_trace_has_the_same_findings_in_the_store_and_in_a_black_box(case):
    for path in (*case.glob("wire.*"), *case.glob("otlp.*")):
        store = ("--store", path.name)
        assert cli("import", path, *store).exit_code == 0
        stored = as_json("check", "--all", *store)
        assert gist(stored) == gist(as_json("check", path))
        boxes = [as_json("export", run["id"], *store)["file"] for run in stored["runs"]]
        assert verdicts(as_json("check", *boxes)) == verdicts(stored)


def test_it_says_what_came_in_and_adds_nothing_twice():
    Path("traces").mkdir()
    write_lines("traces/wire.jsonl", lossy().wire)
    Path("traces/otlp.json.gz").write_bytes(gzip.compress(json.dumps(lossy().otlp).encode()))
    Path("traces/README").write_text("notes")
    Path("broken.json").write_text('{"resourceSpans": [}')
    with open("traces/wire.jsonl", "a") as log:
        log.write('{"request": {"mod')
    result = cli("import", "traces", "broken.json")
    assert result.exit_code == 2
    assert result.stdout.splitlines()[-3:] == [
        "imported 2 runs (5 steps)", "passed over 1 file with no trace in a known format", "1 input could not be read",
    ]  # fmt: skip
    assert "wire.jsonl: line 3, column 18: the JSON is cut off" in result.stderr
    assert "unreadable: broken.json: line 1" in result.stderr
    before = as_json("ls")
    again = as_json("import", "./traces/*.json*")
    assert (again["runs"], again["added"], again["already_stored"]) == ([], 0, 5)
    assert as_json("ls") == before


def test_standard_input():
    for added in (3, 0):
        assert as_json("import", "-", input=json.dumps(lossy().otlp))["added"] == added
    assert as_json("check", "abababab")["runs"][0]["findings"][0]["loss"]["after"] == 20


def test_a_log_that_has_grown_continues_its_run():
    lines = lossy().wire
    cli("import", write_lines("log.jsonl", lines[:1]))
    before = listed()
    [run] = as_json("import", write_lines("log.jsonl", lines))["runs"]
    assert ([run["id"]], run["steps"]) == (before, 2)


def test_two_logs_that_open_alike_are_both_whole():
    first, second = lossy().wire
    cli("import", write_lines("a.jsonl", [first, second]), write_lines("b.jsonl", [first, {**second, "status": 201}]))
    assert [run["steps"] for run in as_json("ls")["runs"]] == [2, 2]


def test_the_demo_is_two_runs():
    cli("demo", "--save", "demo")
    assert len(as_json("import", "demo")["runs"]) == 2


def test_a_bad_name_leaves_no_store():
    assert cli("import", "absent.json").exit_code == 2
    assert not Path(".unsilent").exists()


def test_a_store_that_cannot_be_written():
    Path("taken").touch()
    result = cli("import", write_lines("log.jsonl", lossy().wire), "--store", "taken")
    assert result.exit_code == 2
    assert "log.jsonl was not imported: cannot open the store" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        {
            **exchange([user("Hi \ud83d")], assistant("你好")),
            "started": "2026-01-01T08:00:00+08:00",
            "ended": 1767225601500,
        },
        {**exchange([user("Hi")], assistant("Hello"), user="a"), "user": 7, "session": "s", "trace": "t-1"},
        {**ASKED, "status": None, "error": "timed out", "started": 1767225600},
        {**ASKED, "status": 429, "response": "slow down", "error": {"message": "HTTP 429"}},
        {**ASKED, "request": json.dumps(ASKED["request"]), "response": "<html>"},
        {**ASKED, "response_stream": []},
        {**ASKED, "response_stream": SSE[0], "response": {"usage": {"prompt_tokens": 5}}},
    ],
)
def test_no_field_of_a_wire_log_is_lost(line):
    cli("import", write_lines("log.jsonl", [line]))
    [step] = read_recording("", Path("log.jsonl").read_bytes()).steps
    assert to_builtins(stored_steps()) == [to_builtins(replace(step, status=line["status"]))]


@pytest.mark.parametrize(
    ("field", "stream", "has_end"),
    [
        ("response_stream", "".join(SSE), False),
        ("response_sse", [*SSE, "data: [DONE]\n\n"], True),
        ("response_stream", CHUNKS, False),
        ("response_stream", [*CHUNKS, "[DONE]"], True),
        ("response", "".join(SSE), False),
        ("response", "\n".join(map(json.dumps, CHUNKS)), False),
        ("response", CHUNKS, False),
    ],
)
def test_a_stream_in_any_form_is_kept_without_its_secret(field, stream, has_end):
    cli("import", write_lines("log.jsonl", [{**ASKED, "url": f"{URL}?key=hunter2hunter2", field: stream}]))
    [step] = stored_steps()
    text = step.reply.message.text
    assert (text[:7], text[-2:], len(text), step.reply.ended_early) == ("Use sk-", " 好", len(key()) + 6, not has_end)
    with the_store() as store:
        kept = repr(store.events(listed()[0]))
    assert key()[20:] not in kept
    assert "hunter2" not in kept


def test_skipped_log_records_are_counted():
    records = [{"severityNumber": 9, "body": {"stringValue": "started"}}] * 2
    write_lines("all.jsonl", [lossy().otlp, {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}])
    assert "left out 2 log records below warning level" in cli("import", "all.jsonl").stdout


def test_a_format_that_gives_only_steps_can_be_stored(monkeypatch):
    monkeypatch.setattr(choosing, "FIRST", (replace(wire.FORMAT, events=None),))
    path = TRACES / "frameworks" / "langchain-trim-messages-lossy" / "wire.jsonl.gz"
    cli("import", path, write_lines("secret.jsonl", Agent().ask(f"My key is {key()}").answer().wire))
    with the_store() as store:
        events = [event for run in listed() for event in store.events(run)]
    assert {event.head["kind"] for event in events} == {"parsed"}
    assert key() not in repr(events)
    assert gist(as_json("check", "--all")) == gist(as_json("check", path, "secret.jsonl"))
    assert as_json("import", path)["added"] == 0
