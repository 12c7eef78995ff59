"""Workers and servers as processes, and waiting for what they do."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from stored_runs import ROWS, agent_events

from unsilent.config import settings_from
from unsilent.monitor.checking import check_due
from unsilent.store import StoreError

WAIT = 120


def monitor_settings(**monitor):
    return settings_from({"monitor": monitor}, "test")


def lossy(run, **options):
    return agent_events(run, sent=ROWS[:10], **options)


def check_all(store, settings=None):
    while check_due(store, settings or monitor_settings(), quiet=0):
        pass


def until(condition):
    deadline = time.monotonic() + WAIT
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except StoreError:
            pass
        time.sleep(0.05)
    raise AssertionError("it never came true")


def result_of(store, run):
    listed = store.listing.one(run)
    return listed.result if listed and not listed.is_stale else None


def rules_in(store, run):
    return [problem.rule for problem in result_of(store, run).problems if problem.severity != "note"]


@contextmanager
def started(*arguments, env=None):
    command = [sys.executable, "-m", "unsilent", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=os.environ | (env or {}), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def children_of(process, role):
    threads = os.listdir(f"/proc/{process.pid}/task")
    pids = [int(pid) for thread in threads for pid in _about(process.pid, f"task/{thread}/children").split()]
    return [pid for pid in pids if _about(pid, "cmdline").endswith(f"{role}\0")]


def state_of(pid):
    """Such as S for blocked, or Z for ended. Empty if it has gone."""
    return _about(pid, "stat").rpartition(") ")[2][:1]


def is_running(pid):
    return state_of(pid) not in ("", "Z")


def _about(pid, file):
    with suppress(OSError):  # a thread or a process may end at any moment
        return Path(f"/proc/{pid}/{file}").read_text()
    return ""


def samples(text):
    """By `name{label=value,...}`, without the prefix and the project."""

    def named(sample):
        labels = ",".join(f"{name}={value}" for name, value in sorted(sample.labels.items()) if name != "project")
        return sample.name.removeprefix("unsilent_") + (f"{{{labels}}}" if labels else "")

    return {named(sample): sample.value for family in text_string_to_metric_families(text) for sample in family.samples}
