"""Finds how many spans a second `unsilent serve` stores and checks, and then sends half of that for ten minutes.

Usage: soak.py [--minutes N] [--postgresql]. It needs Linux. Exit status 1 means that memory or lag grew.
"""

import argparse
import http.client
import json
import os
import random
import runpy
import socket
import statistics
import string
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from peers import cpu_seconds, family, running

from unsilent.model import Settings
from unsilent.store import open_store

TURNS, RECORDS, LOSSY_SHARE = 4, 20, 0.1
SPANS_A_RUN, RUNS_A_BATCH = 2 * TURNS + 2, 5
PEAK_RUNS, SAMPLE_SECONDS = 1500, 5
MOST_GROWTH, MOST_LAG_SECONDS = 1.1, 30

chance = random.Random(1)
VOCABULARY = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 10))) for _ in range(5000)]


def words(count):
    return " ".join(chance.choices(VOCABULARY, k=count))


def add_run(spans):
    """An agent that searches four times, as OpenInference records it. One in ten cuts its last result."""
    trace, root, clock = os.urandom(16), os.urandom(8), iter(range(time.time_ns(), 2**63, 1000))

    def add(kind, name, attributes):
        ids = {"span_id": root} if kind == "AGENT" else {"span_id": os.urandom(8), "parent_span_id": root}
        span = spans.add(trace_id=trace, name=name, start_time_unix_nano=next(clock), **ids)
        span.end_time_unix_nano = next(clock)
        for key, text in {"openinference.span.kind": kind, **attributes}.items():
            span.attributes.add(key=key).value.string_value = text

    def ask(reply):
        sent = {f"llm.input_messages.{n}.message.{k}": v for n, one in enumerate(history) for k, v in one.items()}
        add(
            "LLM",
            "chat",
            {"llm.model_name": "m", **sent, **{f"llm.output_messages.0.message.{k}": v for k, v in reply.items()}},
        )
        history.append(reply)

    history = [{"role": "system", "content": " ".join(VOCABULARY[:80])}, {"role": "user", "content": words(20)}]
    add("AGENT", "agent", {})
    for turn in range(1, TURNS + 1):
        id, query = f"call_{os.urandom(8).hex()}", json.dumps({"query": words(3)})
        call = {"id": id, "function.name": "search", "function.arguments": query}
        ask({"role": "assistant", **{f"tool_calls.0.tool_call.{key}": text for key, text in call.items()}})
        result = json.dumps([{"id": chance.randrange(10**6), "text": words(14)} for _ in range(RECORDS)])
        add("TOOL", "search", {"tool.name": "search", "input.value": query, "output.value": result})
        is_cut = turn == TURNS and chance.random() < LOSSY_SHARE
        history.append({"role": "tool", "tool_call_id": id, "content": result[:1000] if is_cut else result})
    ask({"role": "assistant", "content": words(60)})


def batch():
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for _ in range(RUNS_A_BATCH):
        add_run(spans)
    return request.SerializeToString()


def send(port, body):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", "/v1/traces", body, {"Content-Type": "application/x-protobuf"})
    status = connection.getresponse().status
    connection.close()
    if status != 200:
        sys.exit(f"a batch was answered with {status}")


def megabytes(pid):
    """Resident and not backed by a file, over the server and its workers."""
    lines = (line for one in family(pid) for line in Path(f"/proc/{one}/status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1000


def await_checks(store, runs):
    """By the workers' own count: listing the runs would sort them here, at no cost to the server."""
    deadline = time.monotonic() + 900
    while (checked := store.counters.all().get(("runs_checked", ()), 0)) < runs:
        if time.monotonic() > deadline:
            sys.exit(f"of {runs:,} runs, {checked:,.0f} were checked")
        time.sleep(0.5)


def peak(process, port, store):
    """Runs a second, from the first byte to the last result."""
    send(port, batch())
    await_checks(store, RUNS_A_BATCH)
    batches, spans = [batch() for _ in range(PEAK_RUNS // RUNS_A_BATCH)], PEAK_RUNS * SPANS_A_RUN
    started, cpu, size = time.monotonic(), cpu_seconds(process.pid), store.database.size()
    for body in batches:
        send(port, body)
    stored = time.monotonic() - started
    await_checks(store, RUNS_A_BATCH + PEAK_RUNS)
    checked, cpu = time.monotonic() - started, cpu_seconds(process.pid) - cpu
    print(f"peak: {spans / stored:,.0f} spans a second stored, {spans / checked:,.0f} stored and checked")
    sent, disk = sum(map(len, batches)) / spans / 1000, (store.database.size() - size) / spans / 1000
    print(f"a span: {sent:.1f} KB sent, {disk:.1f} KB of disk, {1000 * cpu / spans:.2f} ms of CPU, worker included")
    return PEAK_RUNS / checked


def soak(process, port, store, rate, seconds):
    """Samples of memory and lag; and how many runs were sent."""
    samples, over, started, sent = [], threading.Event(), time.monotonic(), 0

    def sample():
        while not over.wait(SAMPLE_SECONDS):
            lag = store.checks.lag()
            samples.append((megabytes(process.pid), lag.oldest + lag.oldest_unsorted))

    threading.Thread(target=sample, daemon=True).start()
    while sent < rate * seconds:
        send(port, batch())
        sent += RUNS_A_BATCH
        time.sleep(max(0, started + sent / rate - time.monotonic()))
    over.set()
    took = time.monotonic() - started
    print(f"soak: {sent * SPANS_A_RUN:,} spans in {took:.0f} s, {sent * SPANS_A_RUN / took:,.0f} a second")
    return samples, sent


def verdict(samples):
    """The first fifth fills the caches, so growth is from the second to the last."""
    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] for n in range(5)]
    memory = [statistics.median(size for size, _ in part) for part in fifths]
    lag = [max(seconds for _, seconds in part) for part in fifths]
    print("median MB, by fifth:  ", *(f"{size:7.0f}" for size in memory))
    print("longest lag in seconds:", *(f"{seconds:6.1f} " for seconds in lag))
    return int(memory[-1] > MOST_GROWTH * memory[1] or max(lag) > MOST_LAG_SECONDS)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        place = f"{folder}/store"
        if options.postgresql:
            service = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "postgres_service.py"))
            place = stack.enter_context(service["Postgres"](fsync=True)).new_database()
        command, ready = [sys.executable, "-m", "unsilent", "serve", "--port", str(port)], f"http://127.0.0.1:{port}"
        process = stack.enter_context(running(command, f"{ready}/_ready", folder, UNSILENT_STORE=place))
        store = stack.enter_context(open_store(place, Settings()))
        samples, sent = soak(process, port, store, peak(process, port, store) / 2, 60 * options.minutes)
        await_checks(store, RUNS_A_BATCH + PEAK_RUNS + sent)
        return verdict(samples)


if __name__ == "__main__":
    sys.exit(main())
