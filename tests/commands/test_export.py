"""`export`, and reading its files back."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest
from secrets_made_up import email, mobile
from stored_runs import ROWS, agent_events, as_json, cli, event, gist, keep, listed, the_store, write_lines

from unsilent.formats import read_event_log

RUN = "1380013800012345"
FIRST_VERSION = Path(__file__).with_name("version-1")


@pytest.fixture
def stored():
    keep(agent_events(RUN, sent=ROWS[:20], name="support", user="alice"))


def timeline(*arguments):
    [run] = as_json("show", *arguments)["runs"]
    for step in run["steps"]:
        for result in filter(None, [step["result"], *(step["model"] or {}).get("results", [])]):
            del result["digest"]
    return run | {"source": None}


@pytest.mark.parametrize("name", ["box.jsonl", "box.jsonl.gz"])
def test_a_run_comes_back_whole(stored, name):
    assert cli("export", "-o", name).stdout == f"wrote run 13800138 (3 steps) to {name}\n"
    assert Path(name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")
    assert os.stat(name).st_mode & 0o777 == 0o600
    assert cli("import", name, "--store", "other").exit_code == 0
    for place in ([name], [RUN, "--store", "other"]):
        assert gist(as_json("check", *place), without=()) == gist(as_json("check"), without=())
        assert timeline(*place) == timeline()
    assert as_json("ls", "--store", "other")["runs"] == [as_json("ls")["runs"][0] | {"recorded_by": name}]


def test_through_a_pipe(stored):
    assert as_json("check", "-", input=cli("export", "-o", "-").stdout_bytes)["runs"][0]["id"] == RUN


def test_it_overwrites_only_by_force_and_leaves_nothing_half_done(stored):
    Path("box").write_text("precious")
    assert "--force" in cli("export", "-o", "box").stderr
    assert Path("box").read_text() == "precious"
    assert cli("export", "-o", "box", "--force").exit_code == 0
    assert os.stat("box").st_mode & 0o777 == 0o600
    assert "cannot write" in cli("export", "-o", "absent/box").stderr
    assert "is not a file" in cli("export", "-o", ".", "--force").stderr
    assert sorted(os.listdir()) == [".unsilent", "box", "pyproject.toml"]


def test_an_id_cannot_choose_the_folder():
    keep(agent_events("../../up"))
    assert as_json("export")["file"] == "run-______up.jsonl"


def test_personal_data_is_masked_unless_it_is_asked_for():
    pieces = (email(2)[:6], email(2)[6:])
    stream = "".join(f'data: {{"choices": [{{"delta": {{"content": "{piece}"}}}}]}}\n\n' for piece in pieces)
    error = {"type": "OSError", "traceback": 'File "/home/li/shop/app.py"\nFile "C:\\Users\\Li Lei\\app.py"'}
    head = {"url": "http://gpu7.corp/v1/chat/completions", "site": "/Users/li/tools.py:3", "error": error}
    keep(
        [
            *agent_events(RUN, question=f"Call {mobile()}", user=email()),
            event("http", "s", RUN, {"stream": stream}, **head),
        ]
    )
    private = [email(), mobile(), pieces[1], "gpu7", "/home/li", "Li Lei", "/Users/li"]
    masked, unmasked = (cli("export", "-o", "-", flag).stdout for flag in ("--mask", "--no-mask"))
    assert [text for text in private if text in masked] == []
    assert [text for text in private if text in unmasked] == private
    assert "~/tools.py:3" in masked
    assert masked != cli("export", "-o", "-").stdout, "each file has a key of its own"
    with the_store() as store:
        assert store.key.hex() not in unmasked
        assert read_event_log(unmasked.encode()).events == store.events(RUN)


def test_a_rule_that_came_after_the_recording_applies(stored):
    Path("unsilent.toml").write_text("[redact]\npatterns = ['ZX\\d{5}']")
    assert ROWS[0]["tracking"] not in cli("export", "-o", "-", "--no-mask").stdout


def test_importing_a_run_into_its_own_store_changes_nothing():
    keep(agent_events(RUN, user=email()))
    for _ in range(2):
        assert as_json("import", "-", input=cli("export", "-o", "-").stdout_bytes)["added"] == 0
    assert listed("--user", email()) == [RUN]


def test_a_file_that_was_cut_short_says_so_after_an_import_too(stored):
    lines = cli("export", "-o", "-").stdout_bytes.splitlines(keepends=True)
    Path("cut.jsonl").write_bytes(b"".join(lines[:-3]))
    report = as_json("check", "cut.jsonl")
    assert report["runs"][0]["steps"] == 2
    assert [problem["reason"] for problem in report["damaged"]] == [
        "the black-box file is cut short: 3 of its 5 events could be read"
    ]
    cli("import", "cut.jsonl", "--store", "other")
    assert "2 events could not be recorded: the black-box file is cut short" in cli("check", "--store", "other").stdout


@pytest.mark.parametrize("command", ["check", "show", "import"])
def test_a_newer_file_asks_for_an_upgrade(command):
    Path("new.jsonl.gz").write_bytes(gzip.compress(json.dumps({"unsilent_black_box": 2}).encode()))
    result = cli(command, "new.jsonl.gz")
    assert result.exit_code == 2
    assert "format 2, and this unsilent reads up to 1; upgrade unsilent" in " ".join(result.output.split())


@pytest.mark.parametrize("kind", ["file", "store"])
def test_the_first_version_opens_whole(kind):
    """Both came from `app.py` beside them, under `unsilent run`. They are never made again."""
    Path("old").mkdir()
    shutil.copyfile(FIRST_VERSION / "store.db", "old/store.db")
    place = [FIRST_VERSION / "run.jsonl"] if kind == "file" else ["86ff89b7", "--store", "old"]
    report = as_json("check", *place)
    [run] = report["runs"]
    [finding] = [finding for finding in run["findings"] if finding["loss"]]
    assert (run["id"], run["session"], report["damaged"]) == ("86ff89b7eec0c03b", "s-7", [])
    assert (finding["rule"], finding["loss"]["before"], finding["loss"]["after"]) == ("records-dropped", 30, 20)
    shown = timeline(*place)
    assert [(step["kind"], step["depth"], step["site"]) for step in shown["steps"]] == [
        ("model", 0, "app.py:24"), ("tool", 0, "app.py:15"), ("external", 1, "app.py:17"), ("log", 1, "app.py:18"),
        ("model", 0, "app.py:24"), ("approval", 0, "app.py:34"), ("exception", 0, ""),
    ]  # fmt: skip
    assert (shown["name"], shown["error"]["type"]) == ("support", "PermissionError")
    assert "the run ended with PermissionError: ORD-1001 is locked\n    Traceback" in cli("show", *place).stdout
    assert "一共有 20 个未付款的订单。" in cli("show", *place, "--step", "5").stdout


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -(10**20), 10**30, "\ud800", [], {"a": None}, True])
def test_an_odd_file_cannot_spoil_the_store(stored, value):
    fields = ("name", "parent", "trace", "started", "ended", "tags", "error", "status", "count", "url", "site")
    heads = [
        {"kind": kind, "id": f"{kind}-{field}", field: value}
        for kind in ("run", "http", "tool", "exit", "lost", "span", "parsed")
        for field in (*fields, "id", "kind")
    ]
    records = [{"unsilent_black_box": 1, "run": "odd\ud800"}, *({"event": head} for head in heads), {"end": "odd"}]
    write_lines("odd.jsonl", records)
    assert as_json("import", "odd.jsonl")["unreadable"] == []
    assert sorted(listed()) == [RUN, "odd?"]
    for command in (
        ["ls"],
        ["show", "odd.jsonl"],
        ["show", "odd?"],
        ["check", "odd?", "--fail-on", "never"],
        ["export", "odd?"],
    ):
        assert cli(*command).exit_code == 0
