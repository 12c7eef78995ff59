"""`ls`, and how it and `check` choose runs."""

import os
import time
from datetime import datetime
from pathlib import Path

import pytest
from secrets_made_up import email
from stored_runs import ROWS, agent_events, as_json, cli, event, in_zone, keep, listed, write_lines
from support import Agent

from unsilent.text.terminal import width

ALICE, BOB, LI = "aaaa1111aaaa1111", "aaaa2222aaaa2222", "cccc3333cccc3333"


def at(text):
    return datetime.fromisoformat(f"2026-{text}+08:00").timestamp()


@pytest.fixture
def runs(monkeypatch):
    keep(agent_events(ALICE, at=at("03-01T22:10"), sent=ROWS[:20], user="alice", release="1.0"), "serve #0")
    keep(agent_events(BOB, at=at("03-02T09:00"), user="bob", session="s-1", request_id="r-9", release="1.1"))
    keep(agent_events(LI, at=at("03-02T23:59:58"), question="我的退款到哪了？" * 20, user="李雷", release="1.1"))
    with in_zone(monkeypatch, "CST-8"):
        yield


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], [LI, BOB, ALICE]),
        (["last"], [LI]),
        (["last", "--user", "bob"], [BOB]),
        (["last-command"], [LI, BOB]),
        (["aaaa1", "cccc", "aaaa1111"], [LI, ALICE]),
        (["aaaa1", "cccc", "--release", "1.1"], [LI]),
        (["--user", "李雷"], [LI]),
        (["--user", "' OR 1=1 --"], []),
        (["--session", "s-1"], [BOB]),
        (["--request-id", "r-9"], [BOB]),
        (["--text", "退款"], [LI]),
        (["--text", "ord-1030", "--release", "1.0"], [ALICE]),
        (["--since", "2026-03-02"], [LI, BOB]),
        (["--since", "2026-03-03"], [LI]),
        (["--until", "2026-03-01"], [ALICE]),
        (["--until", "2026-03-02 09:00"], [ALICE]),
        (["--since", "2026-03-01 22:00", "--until", "09:30"], [BOB, ALICE]),
    ],
)
def test_selection(runs, arguments, expected):
    assert listed(*arguments) == expected
    if arguments and expected:
        assert sorted(run["id"] for run in as_json("check", *arguments)["runs"]) == sorted(expected)


def test_that_customer_last_night(runs, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: at("03-02T10:00"))
    result = cli("check", "--user", "alice", "--since", "昨晚", "--until", "last night")
    assert result.exit_code == 1
    assert f"run {ALICE}, user alice, step 3" in result.stdout


@pytest.mark.parametrize("command", ["ls", "show", "check", "rm", "export"])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["aaaa"], ["could be 2 runs", "aaaa1111", "aaaa2222"]),
        (["ffff"], ["has the id 'ffff'"]),
        (["cc"], ["at least 4 characters"]),
        (["--since", "teatime"], ["--since", "'last night'"]),
        (["--user", ""], ["--user", "empty"]),
        (["--since", "2026-03-02", "--until", "2026-03-01"], ["not before"]),
    ],
)
def test_a_bad_selection_is_explained(runs, command, arguments, words):
    result = cli(command, *arguments)
    assert result.exit_code == 2
    assert [word for word in words if word not in " ".join(result.output.split())] == []


def test_the_table(runs, monkeypatch):
    monkeypatch.setattr("unsilent.cli.listing.columns_for_tables", lambda err: 114)
    keep([event("log", "l", "dddd4444", started=at("03-03T08:00"), name="health")])
    crashed = agent_events("eeee5555", at=at("03-03T07:00"), name="nightly\x1b[2J")[:2]
    failed = event("tool", "t", "eeee5555", started=at("03-03T07:01:05"), error={"type": "KeyError"})
    keep([*crashed, failed, event("lost", "x", "eeee5555", name="the disk was full", count=3)])
    assert cli("ls", "-n", "3").stdout.splitlines() == [
        "run       started            took  user  session  steps  model calls  failed  gaps  state        about",
        "eeee5555  2026-03-03 07:00  1m05s                     2            1       1     3  never ended  nightly\\x1b[2J...",  # noqa: E501
        "cccc3333  2026-03-02 23:59   4.0s  李雷               3            2                             我的退款到哪了...",  # noqa: E501
        "aaaa2222  2026-03-02 09:00   4.0s  bob   s-1          3            2                             How many order...",  # noqa: E501
        "1 more; -n 0 lists them",
        "1 run with no model call, tool call or retrieval; --all lists them",
    ]  # fmt: skip
    assert listed("--all")[0] == "dddd4444" == listed("dddd")[0]
    assert {name: as_json("ls", "-n", "1")[name] for name in ("more", "hidden")} == {"more": 3, "hidden": 1}


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_the_table_fits_the_terminal(runs, monkeypatch, columns):
    monkeypatch.setattr("unsilent.cli.listing.columns_for_tables", lambda err: columns)
    lines = cli("ls").stdout.splitlines()
    assert columns - 1 <= max(map(width, lines)) <= columns
    assert lines[-1].startswith("too narrow for: model calls") == (columns < 200)


def test_ids_that_start_alike_are_shown_until_they_differ():
    for run in ("0192f3a4-0001-x", "0192f3a4-0002-x"):
        keep(agent_events(run))
    for line in cli("ls").stdout.splitlines()[1:]:
        assert len(listed(line.split()[0])) == 1


def test_a_search_says_that_there_are_more(runs):
    assert cli("ls", "--text", "ORD-1001", "-n", "1").stdout.endswith("there are more; -n 0 lists them\n")


def test_looking_makes_no_store():
    assert (cli("ls").exit_code, listed()) == (0, [])
    for command in ("check", "show", "export"):
        result = cli(command)
        assert result.exit_code == 2
        assert "unsilent run -- python app.py" in result.stderr
    assert os.listdir() == ["pyproject.toml"]


def test_another_store(runs):
    Path(".unsilent").rename("elsewhere")
    assert listed("--store", "elsewhere") == [LI, BOB, ALICE]


def test_a_broken_store_is_named():
    Path(".unsilent").mkdir()
    Path(".unsilent/store.db").write_text("not a database at all" * 20)
    for command in (["ls"], ["check"], ["check", "last"], ["show"], ["rm", "--all"]):
        result = cli(*command)
        assert result.exit_code == 2
        assert "move the folder aside" in " ".join(result.output.split())


def test_check_takes_the_last_run_and_names_the_others(runs):
    result = cli("check")
    assert "checked 1 run" in result.stdout
    assert "2 runs came from python app.py; to check them all: unsilent check last-command" in result.stderr
    assert [run["id"] for run in as_json("check")["runs"]] == [LI]
    assert [run["id"] for run in as_json("check", "--all")["runs"]] == [ALICE, BOB, LI]


def test_a_check_of_nothing_is_no_pass(runs):
    result = cli("check", "--user", "nobody", "--fail-on", "never")
    assert result.exit_code == 2
    assert "matches --user 'nobody'" in result.stderr


def test_a_path_outranks_a_run(runs):
    write_lines("cccc", Agent().ask("Hello?").answer().wire)
    report = as_json("check", "cccc", "aaaa1", "absent.json")
    assert [(run["source"], run["format"]) for run in report["runs"]] == [
        ("cccc", "wire"),
        (f"run {ALICE}", "unsilent"),
    ]
    assert report["unreadable"] == [{"source": "absent.json", "reason": "no such file or folder"}]
    assert "unsilent import cccc" in cli("check", "cccc", "--user", "bob").stderr


@pytest.mark.parametrize(
    ("arguments", "is_shown"),
    [("", True), ("--mask", False), ("--format json", True), ("--format json --mask", False),
     ("--format markdown", False), ("--format junit", False), ("--format junit --no-mask", True)],
)  # fmt: skip
def test_check_masks_personal_data_on_request(arguments, is_shown):
    rows = [{"mail": email(number), "plan": "basic"} for number in range(30)]
    keep(agent_events(ALICE, rows=rows, sent=rows[:20]))
    result = cli("check", *arguments.split())
    assert result.exit_code == 1
    assert ("okafor29" in result.stdout) == is_shown


def test_runs_whose_ids_start_alike_each_get_their_page_and_their_own_command():
    ids = ["request-2026-03-02-001", "request-2026-03-02-002"]
    for run in ids:
        keep(agent_events(run, sent=ROWS[:10]))
    page = cli("check", "--all", "--format", "html")
    assert page.exit_code == 1 and all(run in page.stdout for run in ids)
    assert f"unsilent show {ids[0]} --read" in cli("check", "--all", "--group").stdout


def test_a_check_works_from_a_folder_that_has_been_removed(project, monkeypatch):
    keep(agent_events("aaaa1111"))
    (project / "gone").mkdir()
    monkeypatch.chdir(project / "gone")
    (project / "gone").rmdir()
    assert cli("check", "aaaa", "--store", project / ".unsilent").exit_code == 0
