"""`unsilent run` as a user starts it, and what it left in the store."""

import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

from unsilent.checking import add_recording
from unsilent.model import Settings
from unsilent.report import Report
from unsilent.store import open_store

UNSILENT = [sys.executable, "-m", "unsilent"]
held_port = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "ports.py"))["held_port"]


def environment(folder, extra=None):
    return {**os.environ, "UNSILENT_DEBUG": "1", "UNSILENT_STORE": str(Path(folder) / ".unsilent"), **(extra or {})}


def run(folder, *command, flags=(), env=None, **more):
    return subprocess.run(
        [*UNSILENT, "run", *flags, "--", *map(str, command)],
        cwd=folder,
        env=environment(folder, env),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        **more,
    )


def recordings(folder):
    """Of each run, the oldest first."""
    with open_store(Path(folder) / ".unsilent", Settings(), create=False) as store:
        return [store.recording(entry.id) for entry in reversed(store.runs())]


def report_of(folder):
    report = Report()
    for recording in recordings(folder):
        add_recording(report, recording, Settings())
    return report


def alarms(report):
    return [finding for finding in report.findings if finding.severity != "note"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
    return result
