"""`show`."""

import json
from pathlib import Path

import pytest
from secrets_made_up import key
from stored_runs import ROWS, agent_events, as_json, cli, event, in_zone, keep, write_lines
from support import TRACES, Agent

RUN, AT = "aaaa1111", 1_800_000_000
TRACEBACK = "Traceback (most recent call last):\n  File \"app.py\", line 30\nKeyError: 'total'\n"


def steps(*arguments):
    [run] = as_json("show", *arguments)["runs"]
    return run["steps"]


def test_the_timeline_has_every_kind_of_step(monkeypatch):
    def during(kind, id, start, took=None, bodies=None, **head):
        ending = {} if took is None else {"ended": AT + start + took}
        return event(kind, id, RUN, bodies, started=AT + start, **ending, **head)

    error = {"type": "KeyError", "message": "'total'", "traceback": TRACEBACK}
    stock = {"external": True, "method": "GET", "url": "http://127.0.0.1/stock", "status": 503}
    limits = [{"setting": "k", "value": 2, "unit": "records"}]
    keep(
        [
            *agent_events(RUN, at=AT, sent=ROWS[:20], name="POST /chat", user="李雷")[:-1],
            during("approval", "a", 1.05, 0.1, {"input": "refund?"}, name="refund", decision="rejected", by="ana"),
            during("http", "e", 1.1, 0.02, parent=f"{RUN}-2", **stock),
            during("log", "l", 1.11, 0, {"output": "retrying\x1b[31m"}, parent="e", name="shop", level="warning"),
            during("retrieval", "r", 5, 1, {"documents": [{"text": "a"}, {"text": "b"}]}, total=9, limits=limits),
            during("tool", "c", 6, 1, name="wait", outcome="cancelled", library="langchain-core 1.0"),
            during("tool", "f", 7, 1, name="total", error=error),
            during("tool", "h", 8, name="hang"),
            during("exception", "x", 9, 0, name="KeyError", error=error),
            during("exit", "q", 9.5, 0, name="python app.py", signal="SIGKILL", out_of_memory=True),
            event("lost", "z", RUN, name="the disk was full", count=2),
        ]
    )
    by_number = {step["number"]: step for step in steps()}
    whole, documents = (by_number[number]["result"]["digest"] for number in (2, 7))
    part = by_number[6]["model"]["results"][0]["digest"]
    with in_zone(monkeypatch, "UTC0"):
        shown = cli("show", "--models").stdout
    assert shown == f"""\
run aaaa1111, POST /chat, 2027-01-15 08:00:00, 9.5s, 12 steps, never ended, user 李雷

 1   +0ms   1.0s  model test  ok  app.py:9
                    sent    1 user
                    tokens  not reported; finish reason tool_calls
                    calls   list_orders {{}}
 2  +1.0s  250ms  tool list_orders  ok  app.py:4
                    args    {{}}
                    result  30 records, {len(json.dumps(ROWS)):,} chars, #{whole}
                    ^ note[service-failed]: the service behind list_orders failed: the service cannot take requests now
 4  +1.1s   20ms    external GET http://127.0.0.1/stock  HTTP 503
 5  +1.1s             log shop  warning
                        logs    retrying\\x1b[31m
 3  +1.1s  100ms  approval refund  rejected, by ana
                    args    refund?
 6  +3.0s   1.0s  model test  ok  app.py:9
                    sent    1 user, 1 assistant, 1 tool
                    with    a result of 20 records, {len(json.dumps(ROWS[:20])):,} chars, #{part}
                    tokens  not reported; finish reason stop
                    says    Here you are.
                    ^ warning[records-dropped]: the model saw 20 of the 30 records from list_orders
 7  +5.0s   1.0s  retrieval  ok
                    result  2 records of 9, 2 chars, #{documents}
                    limits  k=2
                    ^ note[limits-in-force]: limits in force: k=2
 8  +6.0s   1.0s  tool wait  cancelled  langchain-core 1.0
 9  +7.0s   1.0s  tool total  KeyError
                    error   'total'
                    ^ error[terminal-blocker]: total ended the run: KeyError: 'total'
10  +8.0s         tool hang  never returned
                    gap     the call had not returned when the recording ended
11  +9.0s         exception KeyError
                    error   'total'
    Traceback (most recent call last):
      File "app.py", line 30
    KeyError: 'total'
                    ^ error[uncaught-exception]: nothing caught KeyError: 'total'
12  +9.5s         exit python app.py  error
                    error   killed by SIGKILL for lack of memory
                    ^ error[out-of-memory]: the program ran out of memory during hang

incomplete recording: 2 events could not be recorded: the disk was full

for one step in full: unsilent show aaaa1111 --step N
"""  # fmt: skip


def test_a_tool_call_for_programs():
    head = {"name": "total", "started": AT + 1.5, "ended": AT + 2, "parent": f"{RUN}-2", "error": {"type": "KeyError"}}
    keep([*agent_events(RUN, at=AT), event("tool", "t", RUN, {"input": {"年": 2026}, "output": "none"}, **head)])
    call = steps()[2]
    assert {name: call[name] for name in ("id", "name", "arguments", "started", "latency", "status", "parent")} == {
        "id": "t", "name": "total", "arguments": '{"年": 2026}', "started": AT + 1.5, "latency": 0.5,
        "status": "error", "parent": f"{RUN}-2",
    }  # fmt: skip
    assert (call["error"]["type"], call["result"]["chars"], len(call["result"]["digest"])) == ("KeyError", 4, 8)


def test_digests_tell_equal_results_within_one_store():
    def digests(run):
        _, tool, answer = steps(run)
        return tool["result"]["digest"], answer["model"]["results"][0]["digest"]

    keep([*agent_events(RUN), *agent_events("bbbb2222", sent=ROWS[:20])])
    (returned, sent), (returned_again, cut) = digests(RUN), digests("bbbb")
    assert returned == sent == returned_again != cut
    Path(".unsilent").rename("other")
    keep(agent_events(RUN))
    assert digests(RUN)[0] != returned


def test_steps_have_the_numbers_that_findings_use():
    path = TRACES / "frameworks" / "llamaindex-top-k-lossy" / "otlp.json.gz"
    finding = as_json("check", path)["runs"][0]["findings"][0]
    [stage] = [stage for stage in finding["ledger"] if stage["lost_here"]]
    [step] = steps(path, "--step", stage["step"])
    assert step["result"]["records"] == len(step["content"]["documents"]) == stage["records"] == 2


def test_one_step_in_full():
    keep(agent_events(RUN, question="First line\n\x1b]0;title\x07第二行"))
    shown = cli("show", "--step", "3").stdout
    assert "message 0, user\n  First line\n  \\x1b]0;title\\x07第二行\n" in shown
    assert f"\n  {json.dumps(ROWS)}\n\nreply\n  Here you are.\n" in shown
    assert json.loads(steps("--step", "2")[0]["content"]["output"]) == ROWS
    assert "steps are 1 to 3" in cli("show", "--step", "0").stderr


def test_of_several_runs_the_last_is_shown_and_that_is_said():
    keep([*agent_events(RUN, at=AT, user="bob"), *agent_events("bbbb2222", at=AT + 9, user="bob")])
    result = cli("show", "--user", "bob")
    assert result.stdout.startswith("run bbbb2222")
    assert "several runs match" in result.stderr


@pytest.mark.parametrize("arguments", ["", "--step 2", "--format json", "--step 2 --format json"])
def test_credentials_in_a_file_are_masked(arguments):
    write_lines("log.jsonl", Agent().ask("Log in.").call("login", "ok", token=key()).answer(f"Used {key()}").wire)
    shown = cli("show", "log.jsonl", *arguments.split()).stdout
    assert key()[:8] in shown
    assert key()[12:40] not in shown


def test_a_file_of_several_runs():
    write_lines("log.jsonl", [*Agent().ask("One?").answer("1").wire, *Agent().ask("Two?").answer("2").wire])
    first, second = (run["id"] for run in as_json("show", "log.jsonl")["runs"])
    assert f"name one of {first} and {second}" in cli("show", "log.jsonl", "--step", "1").stderr
    assert "Two?" in cli("show", "log.jsonl", second[:6], "--step", "1").stdout


def test_steps_that_are_their_own_ancestors_or_very_deep_are_all_shown():
    chain = [
        event("step", f"s{n}", RUN, parent=f"s{(n - 1) % 1500}", started=AT + n, ended=AT + n) for n in range(1500)
    ]
    keep(chain)
    assert sorted(step["number"] for step in steps(RUN)) == list(range(1, 1501))
    assert max(map(len, cli("show", RUN).stdout.splitlines())) <= 120


def test_a_file_that_is_no_trace():
    Path("notes.txt").write_text("hello")
    result = cli("show", "notes.txt")
    assert result.exit_code == 2
    assert "notes.txt: line 1, column 1: not a known trace format" in result.stderr
