"""Servers and workers as processes, and an agent that sends them spans with the real OTLP exporter."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from itertools import count, cycle

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from running import held_port

PATIENCE = 180


def until(test, what, pause=0.05):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := test()):
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(pause)
    return outcome


class Process:
    """An `unsilent` command, with all that it starts."""

    def __init__(self, folder, store, *arguments, within=()):
        self._command = [*within, sys.executable, "-m", "unsilent", *arguments, "--config", folder / "unsilent.toml"]
        self._environment, self._log = os.environ | {"UNSILENT_STORE": str(store)}, folder / "log"
        self.start()

    def start(self):
        with open(self._log, "ab") as log:
            options = {"env": self._environment, "stdout": log, "stderr": log, "start_new_session": True}
            self._process = subprocess.Popen(self._command, **options)

    @property
    def is_running(self):
        return self._process.poll() is None

    def kill(self):
        if self.is_running:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def stop(self):
        self._process.terminate()
        return self._process.wait(PATIENCE)

    def close(self):
        self.kill()


class Node(Process):
    def __init__(self, folder, store, workers, *arguments, **options):
        self._holding = ExitStack()
        port = self._holding.enter_context(held_port())
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(folder, store, "serve", "--port", str(port), "--workers", str(workers), *arguments, **options)

    def close(self):
        with self._holding:
            super().close()


def lossy_run():
    """Three spans: a tool returns 12 records, and the model gets 5."""
    provider, finished = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(finished))
    tracer = provider.get_tracer("agent")
    records = [{"id": f"order-{os.urandom(4).hex()}", "note": os.urandom(24).hex()} for _ in range(12)]
    kind, said = "openinference.span.kind", "llm.input_messages.{}.message.{}".format
    with tracer.start_as_current_span("agent", attributes={kind: "AGENT"}):
        tool = {kind: "TOOL", "tool.name": "list_orders", "input.value": "{}", "output.value": json.dumps(records)}
        tracer.start_span("list_orders", attributes=tool).end()
        question = f"How many orders are there in all?\n{json.dumps(records[:5])}"
        call = {kind: "LLM", "llm.model_name": "m", said(0, "role"): "user", said(0, "content"): question}
        call |= {
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": "5 in all.",
        }
        tracer.start_span("chat", attributes=call).end()
    return finished.get_finished_spans()


class Traffic:
    """A run's spans go to different nodes. What is not acknowledged is sent again, and so is every fifth batch."""

    def __init__(self, nodes):
        self._exporters = [OTLPSpanExporter(f"{node.url}/v1/traces", timeout=0.5) for node in nodes]
        self.acknowledged, self.failures = [], 0
        """The span ids of each run."""
        self._is_over, self._is_abandoned = False, False
        self._thread = threading.Thread(target=self._send)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, kind, *_):
        self._is_over, self._is_abandoned = True, kind is not None
        self._thread.join(PATIENCE)
        self._is_abandoned = True
        for exporter in self._exporters:
            exporter.shutdown()
        assert kind or not self._thread.is_alive(), "the last run was never acknowledged"

    def goes_on(self, runs=8):
        wanted = len(self.acknowledged) + runs
        until(lambda: len(self.acknowledged) >= wanted, "more runs are acknowledged")

    def fails(self):
        before = self.failures
        until(lambda: self.failures > before, "an export fails")

    def _send(self):
        turns, batches = cycle(self._exporters), count()
        while not self._is_over:
            spans = lossy_run()
            for batch in (spans[:1], spans[1:]):
                for _ in range(1 if next(batches) % 5 else 2):
                    while next(turns).export(batch) != SpanExportResult.SUCCESS:
                        if self._is_abandoned:
                            return
                        self.failures += 1
                        time.sleep(0.05)
            self.acknowledged.append(sorted(f"{span.context.span_id:016x}" for span in spans))
            time.sleep(0.08)
