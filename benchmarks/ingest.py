"""The OTLP receiver's CPU time and disk for a span, with redaction and storing on, beside Phoenix on SQLite.

It installs Phoenix under .services/ (600 MB) and needs Linux. Exit status 1 means that a target was missed.
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing
from pathlib import Path

from peers import LOOPBACK, cpu_seconds, environment, installed, isolate, judged, running

from unsilent.model import Settings
from unsilent.store import open_store

OURS, PHOENIX = "http://127.0.0.1:4318", "http://127.0.0.1:6006"
TRACES, SPANS_A_TRACE = 20, 60
SPANS = TRACES * SPANS_A_TRACE
PHOENIX_OFFLINE = {
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "PHOENIX_HOST": "127.0.0.1",
}


def ask(database, query):
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(query).fetchone()[0]


def size(database):
    """With the write-ahead log folded in."""
    return ask(database, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")


def store_all(url, traces, database, table):
    """Phoenix answers before it writes. Its file is watched from here, so that the waiting costs it nothing."""
    wanted, deadline = ask(database, f"SELECT count(*) FROM {table}") + len(traces) * SPANS_A_TRACE, time.time() + 900
    for trace in traces:
        request = urllib.request.Request(f"{url}/v1/traces", trace, {"Content-Type": "application/x-protobuf"})
        LOOPBACK.open(request, timeout=300).close()
    while ask(database, f"SELECT count(*) FROM {table}") < wanted:
        if time.time() > deadline:
            sys.exit(f"{url} did not store every span")
        time.sleep(0.2)


def measured(process, url, traces, database, table):
    """CPU milliseconds and kilobytes of disk for a span. The first trace warms up."""
    store_all(url, traces[:1], database, table)
    cpu, disk = cpu_seconds(process.pid), size(database)
    store_all(url, traces[1:], database, table)
    return 1000 * (cpu_seconds(process.pid) - cpu) / SPANS, (size(database) - disk) / 1000 / SPANS


def main():
    peer_bin = installed("phoenix", "arize-phoenix==20.26.1", "opentelemetry-sdk<1.46")
    isolate()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writing = [peer_bin / "python", Path(__file__).with_name("agent_traces.py"), folder, str(TRACES + 1)]
        subprocess.run(writing, check=True, env=environment(folder))
        traces = [path.read_bytes() for path in sorted(folder.glob("*.otlp"))]
        print(f"{SPANS:,} spans, {sum(map(len, traces[1:])) / 1e6:.1f} MB of protobuf")

        database = folder / "store" / "store.db"
        with running([sys.executable, "-m", "unsilent", "serve", "--store", "store"], OURS, folder) as process:
            cpu, disk = measured(process, OURS, traces, database, "events")
        started, unsorted = time.process_time(), size(database)
        with open_store(database.parent, Settings()) as store:
            steps = [run.steps for run in store.runs()]
        sorting = 1000 * (time.process_time() - started) / (SPANS + SPANS_A_TRACE)
        disk += (size(database) - unsorted) / 1000 / SPANS
        if steps != [SPANS_A_TRACE] * len(traces):
            sys.exit(f"the store has runs of {steps} steps")

        settings = {**PHOENIX_OFFLINE, "PHOENIX_WORKING_DIR": str(folder / "phoenix")}
        with running([peer_bin / "phoenix", "serve"], f"{PHOENIX}/healthz", folder, **settings) as process:
            peer_cpu, peer_disk = measured(process, PHOENIX, traces, folder / "phoenix" / "phoenix.db", "spans")
    status = judged(
        [("CPU ms a span", cpu, peer_cpu, 1 / 10), ("KB of disk a span", disk, peer_disk, 1 / 20)], "Phoenix"
    )
    print(f"not in the CPU figure: the first reader sorts the spans into runs, at {sorting:.2f} ms a span")
    return status


if __name__ == "__main__":
    sys.exit(main())
