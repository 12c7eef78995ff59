"""`check` on many runs: by cause, and on several cores."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from monitoring import state_of, until
from stored_runs import ROWS, agent_events, as_json, cli, keep
from support import Agent

from unsilent import check
from unsilent.checking import add_trace, workers
from unsilent.checking.workers import Job, results
from unsilent.model import Settings

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def trace(tool, sent):
    return json.dumps(Agent().ask("How many orders are there?").call(tool, ROWS, sent=sent).answer().otlp)


@pytest.fixture(autouse=True)
def traces(project):
    Path("traces").mkdir()
    for number, tool in enumerate(["rare", *["usual"] * 5, "whole"]):
        Path(f"traces/{number}.json").write_text(trace(tool, ROWS if tool == "whole" else ROWS[:20]))


def test_each_cause_is_told_once_and_the_most_frequent_first():
    shown = cli("check", "traces").stdout.replace(os.sep, "/")
    assert [line.rstrip("= ") for line in shown.splitlines() if line.startswith(("==", "error"))] == [
        "== cause 1 of 2, in 5 of 7 runs",
        "error[records-dropped]: the model saw 20 of the 30 records from usual",
        "== cause 2 of 2, in 1 of 7 runs",
        "error[records-dropped]: the model saw 20 of the 30 records from rare",
    ]
    assert "  also in: traces/2.json, step 3\n" in shown and "           and 1 more\n" in shown
    assert cli("check", "traces", "--no-group").stdout.count("error[") == 6
    assert "| 5 | error | `records-dropped` |" in cli("check", "traces", "--format", "markdown").stdout


def test_the_json_lists_every_place_of_a_cause():
    found = as_json("check", "traces")
    assert [(cause["tool"], cause["runs"]) for cause in found["causes"]] == [("usual", 5), ("rare", 1)]
    places = [(place["source"], place["finding"]) for place in found["causes"][0]["places"]]
    assert places == [(run["source"], run["findings"][0]["id"]) for run in found["runs"][1:6]]


def test_three_inputs_are_listed_run_by_run():
    arguments = ["check", *(f"traces/{number}.json" for number in (1, 2, 3))]
    assert cli(*arguments).stdout == cli(*arguments, "--no-group").stdout != cli(*arguments, "--group").stdout


def test_workers_give_the_same_report_as_one_process():
    Path("traces/broken.json").write_text('{"resourceSpans": [}')
    Path("traces/notes.txt").write_text("hello")
    keep(agent_events("aaaa1111", sent=ROWS[:5]))
    arguments = ["check", "traces", "-", "aaaa", "absent", "--format", "json", "-j"]
    one = cli(*arguments, "1", input=(piped := trace("piped", [])))
    two = subprocess.run(
        [sys.executable, "-m", "unsilent", *arguments, "2"], input=piped, capture_output=True, text=True
    )
    assert (one.exit_code, one.stdout, one.stderr) == (two.returncode, two.stdout, "")
    assert (two.stderr, len(json.loads(two.stdout)["runs"])) == ("", 9)


def test_neither_small_files_nor_the_library_start_a_process(monkeypatch):
    monkeypatch.setattr(workers, "_Worker", None)
    assert cli("check", "traces").exit_code == 1
    monkeypatch.setattr(workers, "_BYTES_PER_WORKER", 1)
    assert len(check("traces").runs) == 7


class KillsItsReader:
    def __reduce__(self):
        return signal.raise_signal, (signal.SIGKILL,)


@POSIX
def test_a_crash_or_a_killed_worker_costs_only_its_input():
    good = partial(add_trace, source="good", data=trace("t", ROWS).encode(), settings=Settings())
    works = [int, good, KillsItsReader(), good, good]
    ended = dict(results([Job(f"input {n}", 0, lambda work=work: work) for n, work in enumerate(works)], 2))
    assert [len(ended[n].report.runs) for n in range(5)] == [0, 1, 0, 1, 1]
    assert "TypeError" in ended[0].crash and "unsilent crashed on it" in ended[0].report.unreadable[0].reason
    assert "was killed by signal 9" in ended[2].report.unreadable[0].reason
    assert not multiprocessing.active_children()


@pytest.mark.skipif(sys.platform != "linux", reason="the process is looked up in /proc")
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_ends_everything_quietly():
    import pty

    os.mkfifo("pipe")
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "unsilent", "check", "traces", "pipe", "-j", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, start_new_session=True) as process:
        os.close(terminal)
        with open("pipe", "wb"):  # its last input
            until(lambda: state_of(process.pid) == "S")  # a signal that comes just before it blocks is put off
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b""  # which ends when the last process that shares it has
        assert process.returncode == 1
    with open(reader, "rb", buffering=0) as screen:
        shown = screen.read(1 << 16)
    assert b"checking" in shown and b"/8" in shown and b"Traceback" not in shown
