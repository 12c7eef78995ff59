"""The size of the base install, and how soon `serve` is ready and what it holds when idle, beside three peers.

`serve` runs from the base install with its defaults. Its workers run only while there is work, so what it holds just
after a run has come is given too. It installs the peers under .services/ (600 MB each) and needs Linux.
Exit status 1 means that a target was missed.
"""

import json
import statistics
import sys
import tempfile
import time
import urllib.request
from functools import partial

import servers
from figures import Figure, judged
from peers import LOOPBACK, SERVICES, base_install, cpu_seconds, is_isolated, isolate, megabytes_held

from unsilent.model import Settings
from unsilent.store import open_store

MOST_MEGABYTES, OUR_STARTS, PEER_STARTS = 60, 5, 1
PEERS = {"Phoenix": servers.phoenix, "MLflow": servers.mlflow, "LiteLLM": servers.litellm}
MEASURES = {
    "seconds until ready": 1 / 10,
    "CPU seconds until idle": 1 / 10,
    "MB when idle, RSS": 1 / 5,
    "MB when idle, PSS": None,
}


def megabytes(home, *, with_bytecode):
    files = (path for path in (home / "lib").rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files if with_bytecode or path.suffix != ".pyc") / 1e6


def one_start(start, folder):
    began = time.monotonic()
    with start(folder) as process:
        ready = time.monotonic() - began
        servers.await_rest(process)
        return ready, cpu_seconds(process.pid), megabytes_held(process.pid, "Rss"), megabytes_held(process.pid, "Pss")


def restarts(start, count):
    """The first start makes the database, and is left out."""
    with tempfile.TemporaryDirectory() as folder:
        with start(folder):
            pass
        return [*map(statistics.median, zip(*(one_start(start, folder) for _ in range(count)), strict=True))]


def megabytes_at_work(start):
    call = {"key": "openinference.span.kind", "value": {"stringValue": "LLM"}}
    spans = [{"traceId": "1" * 32, "spanId": "1" * 16, "name": "chat", "attributes": [call]}]
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()
    with tempfile.TemporaryDirectory() as folder, start(folder) as process:
        url = f"{servers.URLS['unsilent']}/v1/traces"
        LOOPBACK.open(urllib.request.Request(url, body, {"Content-Type": "application/json"})).close()
        with open_store(f"{folder}/.unsilent", Settings()) as store:
            servers.await_checks(store)
        return megabytes_held(process.pid, "Rss")


def main():
    homes = {peer: servers.programs_of(peer).parent for peer in PEERS}
    if not is_isolated():
        base_install()
    isolate()
    base = SERVICES / "base"
    size, bare_size = (megabytes(base, with_bytecode=choice) for choice in (True, False))
    figures = [Figure("MB installed, with bytecode", size, most=MOST_MEGABYTES)]
    figures += [
        Figure("MB installed, without", bare_size, peer, megabytes(home, with_bytecode=False))
        for peer, home in homes.items()
    ]
    serve = partial(servers.unsilent, python=base / "bin" / "python")
    ours = restarts(serve, OUR_STARTS)
    figures.append(Figure("MB with its workers running, RSS", megabytes_at_work(serve)))
    peers = {peer: restarts(start, PEER_STARTS) for peer, start in PEERS.items()}
    figures += [
        Figure(name, ours[column], peer, theirs[column], most if peer == "Phoenix" else None)
        for column, (name, most) in enumerate(MEASURES.items())
        for peer, theirs in peers.items()
    ]
    return judged(figures)


if __name__ == "__main__":
    sys.exit(main())
