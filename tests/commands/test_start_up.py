"""What a check of one file leaves unloaded, and how a command ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from stored_runs import write_lines
from support import Agent, orders

NOT_FOR_A_FILE = {
    "aiohttp", "importlib.metadata", "jsonschema", "logging", "multiprocessing", "shutil", "tempfile", "yaml",
    "unsilent.remote", "unsilent.report.baseline", "unsilent.report.review", "unsilent.store.store",
}  # fmt: skip


@pytest.fixture(autouse=True)
def trace(project):
    write_lines(Path("trace.jsonl"), Agent().ask("Which orders are open?").call("list_orders", orders(5)).answer().wire)


def test_a_file_is_checked_without_the_database_the_server_or_the_page():
    program = "import atexit, sys, unsilent.cli; atexit.register(lambda: print(*sys.modules)); unsilent.cli.main()"
    done = subprocess.run([sys.executable, "-c", program, "check", "trace.jsonl"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and "checked 1 run" in done.stdout
    assert NOT_FOR_A_FILE & set(done.stdout.split()) == set()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("redirection", "status", "words"),
    [(">/dev/full", 2, "Error: cannot write to standard output: No space left on device\n"), ("<&- >&-", 0, "")],
)
def test_a_full_disk_or_a_closed_stream_is_no_bug_of_ours(redirection, status, words):
    command = ["sh", "-c", f'"$0" -m unsilent check trace.jsonl {redirection}', sys.executable]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (status, words)
