import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from gating import REFUND, conversation, events, gate, gated, model, tool
from stored_runs import agent_events, as_json, cli, keep, listed, write_lines
from storytelling import Script

from unsilent.audit import updating

LOG = Path(".unsilent/audit.jsonl")


def calls(*arguments, fields=("run",)):
    return [tuple(call[name] for name in fields) for call in as_json("audit", *arguments)["calls"]]


def lines():
    return LOG.read_bytes().splitlines(keepends=True)


def three_runs():
    keep(gated(gate("approved", by="mei"), tool(), run="aaaa1111", user="alice"))
    keep(gated(gate("rejected", by="mei"), tool(), run="bbbb2222", user="bob", at=1_780_100_000))
    keep(gated(tool(), run="cccc3333", at=1_780_200_000) + agent_events("dddd4444"))


def test_the_list():
    three_runs()
    assert calls(fields=("run", "risk", "approval", "approved_by", "result", "violation")) == [
        ("aaaa1111", "pay", "approved", "mei", "ok", False),
        ("bbbb2222", "pay", "denied", "mei", "ok", True),
        ("cccc3333", "pay", "none", "", "ok", False),
    ]
    text = cli("audit").stdout
    assert "denied by mei    RAN ANYWAY  refund_order" in text
    assert "3 high-risk calls in 3 runs; 1 with no approval seen; 1 ran though denied" in text
    assert len(lines()) == 3


@pytest.mark.parametrize("is_removed", [False, True])
def test_choosing(is_removed):
    three_runs()
    if is_removed:
        cli("rm", "--all", "--yes")
    assert calls("--user", "bob") == calls("bbbb") == [("bbbb2222",)]
    assert calls("--since", "2026-05-30T00:00Z", "--text", "a-1021", "--unapproved") == [("bbbb2222",), ("cccc3333",)]
    assert calls("--until", "2026-05-30T00:00Z") == [("aaaa1111",)]
    assert calls("--text", "A-9") == calls("last") == []
    assert cli("audit", "eeee").exit_code == 2


def test_rm_logs_first_and_says_what_stays():
    three_runs()
    assert as_json("rm", "dddd", "--yes")["kept_in_audit_log"] == 0
    assert "audit.jsonl keeps 1 high-risk call of theirs" in cli("rm", "--user", "alice", "--yes").stdout
    assert calls("--user", "alice") == [("aaaa1111",)]


def test_nothing_is_removed_if_the_log_cannot_be_written():
    three_runs()
    LOG.mkdir()
    result = cli("rm", "--all", "--yes")
    assert (result.exit_code, len(listed())) == (2, 4)
    assert "nothing was removed: cannot" in result.stderr


def test_a_later_decision_is_a_later_entry():
    whole = gated(gate(), gate("approved", by="mei"), tool())
    keep(whole[:3])
    assert calls(fields=("approval", "result")) == [("pending", "not run")]
    before = lines()
    keep(whole[3:])
    assert calls(fields=("approval", "result")) == [("approved", "ok")]
    assert (lines()[:1], len(lines())) == (before, 2)


@pytest.mark.parametrize("is_read_between", [False, True])
def test_a_call_is_one_call_across_the_runs_of_its_conversation(is_read_between):
    asking, answering = map(model, conversation())
    resumed = (gate("approved"), tool({**REFUND, "fast": False}), answering)
    for n, steps in enumerate([(asking, gate()), resumed, (answering,)]):
        keep(events(f"r{n}", *steps, at=1_780_000_000 + 100 * n))
        if is_read_between:
            cli("audit")
    assert calls(fields=("run", "approval", "result")) == [("r1", "approved", "ok")]


def test_a_denied_call_that_only_its_approval_shows():
    keep(events("r1", tool(name="get_order", call_id="c0"), gate(), gate("rejected")))
    assert calls(fields=("tool", "approval", "result")) == [("refund_order", "denied", "not run")]


def test_import_and_run_bring_the_log_up_to_date():
    cli("import", write_lines("a.jsonl", conversation()))
    assert len(lines()) == 1
    Path("app.py").write_text("import unsilent\n@unsilent.tool\ndef send_sms(to): return 'sent'\nsend_sms('Bo')")
    subprocess.run([sys.executable, "-m", "unsilent", "run", "--", sys.executable, "app.py"], check=True)
    assert [json.loads(line)["tool"] for line in lines()] == ["refund_order", "send_sms"]


def test_new_settings_apply_to_old_runs():
    keep(agent_events("dddd4444"))
    assert calls() == []
    Path("unsilent.toml").write_text('[risk]\ntools = ["list_*"]')
    assert calls(fields=("tool", "risk")) == [("list_orders", "configured")]


def test_the_log_is_private_masked_and_short():
    key = "sk-" + "proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9a"
    cli("import", write_lines("a.jsonl", conversation(arguments={"api_key": key, "note": "x" * 9000})))
    assert key.encode() not in LOG.read_bytes()
    [(kept, chars)] = calls(fields=("arguments", "arguments_chars"))
    assert (len(kept), chars > 9000) == (2000, True)
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in LOG.parent.glob("audit.*")} == {0o600}


def test_text_stays_text():
    script = Script().user("Go.").call("send_sms", "=HYPERLINK(1)\n\x1b[2J\ud800", "-2+3 发送成功").say("Done.")
    cli("import", write_lines("a.jsonl", script.wire()))
    [row] = csv.DictReader(io.StringIO(cli("audit", "--format", "csv").stdout_bytes.decode("utf-8-sig")))
    assert (row["arguments"][:22], row["result_words"]) == ("'=HYPERLINK(1)\\n\\x1b[2", "'-2+3 发送成功")
    assert "\x1b" not in cli("audit", color=True).stdout


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda a, b, c: [a, b.replace(b"denied", b"approved"), c], "line 2 was changed"),
        (lambda a, b, c: [a, c], "entry 2 is missing before line 2"),
        (lambda a, b, c: [b, c], "entry 1 is missing before line 1"),
        (lambda a, b, c: [a, b], "entry 3 is missing at the end"),
        (lambda a, b, c: [a, b, c[:50]], "entry 3 is missing at the end"),
        (lambda a, b, c: [], "entries 1 to 3 are missing at the end"),
        (lambda a, b, c: [a, a, b, c], "line 2 does not follow from the entry before it"),
        (lambda a, b, c: [a, b"\xff hello\n", b, c], "line 2 is no entry"),
    ],
)
def test_verify_notices_and_more_entries_do_not_hide_it(spoil, problem):
    three_runs()
    cli("audit")
    assert cli("audit", "--verify").stdout.startswith("the log is intact: 3 entries")
    LOG.write_bytes(b"".join(spoil(*lines())))
    assert as_json("audit", "--verify")["problems"] == [problem]
    keep(gated(tool(), run="eeee5555"))
    assert ("eeee5555",) in calls()
    assert cli("audit", "--verify").exit_code == 1


@pytest.mark.parametrize("written", [1, 40, -1, None])
def test_a_crash_in_the_middle_of_a_write(written):
    three_runs()
    cli("audit")
    head = LOG.with_suffix(".head").read_bytes()
    keep(gated(tool(), run="eeee5555"))
    cli("audit")
    LOG.with_suffix(".head").write_bytes(head)
    LOG.write_bytes(b"".join(lines()[:3]) + lines()[3][:written])
    assert cli("audit", "--verify").exit_code == 0
    assert len(calls()) == 4
    found = as_json("audit", "--verify")
    assert (found["intact"], found["entries"], found["torn_lines"]) == (True, 4, [4] * (written in (1, 40)))


def test_several_processes_write_each_entry_once():
    keep([event for n in range(30) for event in gated(tool(), run=f"run{n}")])
    command = [sys.executable, "-m", "unsilent", "audit"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert (len(lines()), cli("audit", "--verify").exit_code) == (30, 0)


def test_the_log_outlives_the_store():
    three_runs()
    cli("audit")
    for path in LOG.parent.glob("store.db*"):
        path.unlink()
    assert len(calls()) == 3
    keep(gated(tool(), run="eeee5555"))
    assert len(calls()) == 4


def test_a_newer_format_is_refused(monkeypatch):
    three_runs()
    with monkeypatch.context() as patch:
        patch.setattr("unsilent.audit.log.VERSION", 2)
        cli("audit")
    result = cli("audit")
    assert (result.exit_code, "has format 2" in result.stderr) == (2, True)


def test_a_run_that_cannot_be_read_leaves_a_trace(monkeypatch):
    keep(gated(tool()))
    monkeypatch.setattr(updating, "sightings_in", lambda *_: 1 / 0)
    assert cli("rm", "--all", "--yes").exit_code == 0
    assert calls(fields=("run", "risk")) == [("r1", "unreadable")]


def test_with_no_store():
    assert (calls(), cli("audit", "--verify").exit_code, LOG.parent.exists()) == ([], 2, False)
