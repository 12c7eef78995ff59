"""Signatures, and the file of fixes."""

import subprocess
import sys

import pytest
from recorded import call, checked, event
from stored_runs import cli, write_lines
from support import URL, user

import unsilent
from unsilent.chains.signatures import gist

FILE = "unsilent-fixes.toml"


def signature(message, tool="load", type="ValueError"):
    error = {"type": type, "message": message}
    [chain] = checked(call("Go."), event("tool", tool, error=error), event("exception", error=error)).chains
    return chain.signature


def refusal(path, status=429, message="Rate limit reached for req_8Hq2, try again in 20s"):
    request = {"model": "test", "messages": [user("Hello")]}
    write_lines(path, [{"url": URL, "request": request, "status": status, "response": {"error": {"message": message}}}])
    return str(path)


@pytest.mark.parametrize(
    "pair",
    [
        ("no row 17 in 'orders'", "no row 90210 in 'old users'"),
        ("cannot open /tmp/tmpab_x/in.csv", "cannot open /tmp/pytest-of-li/data.csv"),
        (r"cannot open C:\Users\li\AppData\Local\Temp\a.csv", r"cannot open C:\Users\wu\AppData\Local\Temp\b.txt"),
        ("job 7f3a-11ee died at 2026-01-02T10:00:00Z", "job c0de-9abc died at 2027-11-12T23:59:01Z"),
        ("1 row is bad since Mon, 5 Jan", "12 rows is bad since Fri, 25 Dec"),
        ("找不到订单A-17：“张三”", "找不到订单B-2048：“李四”"),
    ],
)
def test_what_varies_is_left_out(pair):
    assert signature(pair[0]) == signature(pair[1])


def test_another_failure_has_another_signature():
    others = [
        signature("no such row"),
        signature("no such column"),
        signature("no such row", tool="save"),
        signature("no such row", type="LookupError"),
        signature("HTTP 401"),
        signature("HTTP 504"),
        signature("找不到订单"),
        signature("找不到用户"),
    ]
    assert len(set(others)) == len(others)


def test_the_words_of_a_quoted_body_count():
    assert gist("Error code: 400 - {'error': {'message': 'too many images'}}") == "too many image"


def test_signatures_stay_as_teams_have_committed_them():
    assert signature("no such row") == "24cf46a469f4"


def test_the_next_run_shows_the_fix_and_another_failure_does_not(project, monkeypatch):
    first = refusal(project / "a.jsonl")
    again = refusal(project / "b.jsonl", message="Rate limit reached for req_Zz91k, try again in 3s")
    (project / "deep").mkdir()
    monkeypatch.chdir(project / "deep")
    assert cli("learn", first, "--cause", "the nightly job shares our key", "--fix", "错开时间").stdout.startswith(
        "saved"
    )
    assert (project / FILE).exists()
    assert [(fix.cause, fix.fix) for fix in unsilent.check(again).runs[0].fixes] == [
        ("the nightly job shares our key", "错开时间")
    ]
    assert unsilent.check(refusal(project / "c.jsonl", 401, "Incorrect API key")).runs[0].fixes == ()


def test_learning_again_updates_and_keeps_the_rest(project):
    trace = refusal(project / "a.jsonl")
    kept = '# ask the platform team\n[0123456789ab]\ncause = "other"  # rare\nfix = "other"\n'
    (project / FILE).write_text(kept)
    cli("learn", trace, "--cause", "first guess", "--fix", "wait")
    said = cli(
        "learn", trace, "--cause", 'a "burst"\nat night', "--fix", "mail li.wei@corp-mail.com, password=hunter2x9"
    )
    text = (project / FILE).read_text("utf-8")
    assert said.stdout.startswith("updated") and "masked" in said.stderr and text.startswith(kept)
    assert "first guess" not in text and "li.wei" not in text and "hunter2x9" not in text
    assert unsilent.check(trace).runs[0].fixes[0].cause == 'a "burst"\nat night'


def test_a_run_with_no_chain_is_known_by_its_main_finding(project):
    cli("demo", "--save", ".")
    lossy, mended = sorted(project.glob("*.json"), key=lambda path: not unsilent.check(path).findings)
    assert cli("learn", str(mended), "--cause", "a", "--fix", "b").exit_code == 2
    cli("learn", str(lossy), "--cause", "a slice in the prompt", "--fix", "send batches")
    assert "fix:     send batches" in cli("check", str(lossy)).stdout


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", "[abc]\ncause = 3\n"])
def test_a_damaged_file_is_a_warning(project, text):
    trace = refusal(project / "a.jsonl")
    (project / FILE).write_text(text)
    report = unsilent.check(trace, trace)
    assert report.chains and not report.unreadable
    assert [problem.source for problem in report.damaged] == [str(project / FILE)]


def test_a_damaged_file_is_not_overwritten(project):
    (project / FILE).write_text("<<<<<<< HEAD\n")
    result = cli("learn", refusal(project / "a.jsonl"), "--cause", "a", "--fix", "b")
    assert result.exit_code == 2 and "not valid TOML" in result.stderr
    assert (project / FILE).read_text() == "<<<<<<< HEAD\n"


def test_run_shows_the_chain_and_the_fix_as_the_program_ends(project):
    (project / "app.py").write_text("import unsilent\n@unsilent.tool\ndef load():\n    return {}['price']\nload()\n")
    command = [sys.executable, "-m", "unsilent", "run", "--", sys.executable, "app.py"]
    first = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "chain:" in first.stderr and "1 failure traced" in first.stderr and "known:" not in first.stderr
    cli("learn", "--cause", "the feed has no prices on Sundays", "--fix", "use get")
    second = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert second.stderr.count("the feed has no prices on Sundays") == 1
