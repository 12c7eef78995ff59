"""Writes traces of a 30-turn agent as binary OTLP, recorded by the real OpenInference instrumentor.

It runs in Phoenix's environment, against a scripted model. Usage: agent_traces.py FOLDER COUNT
"""

import json
import random
import string
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

TURNS, RECORDS = 30, 25
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]

chance = random.Random(1)
VOCABULARY = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 10))) for _ in range(5000)]


def words(count):
    return " ".join(chance.choices(VOCABULARY, k=count))


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        size = int(self.headers["Content-Length"])
        is_last = len(json.loads(self.rfile.read(size))["messages"]) >= 2 * TURNS
        function = {"name": "search", "arguments": json.dumps({"query": words(3)})}
        call = {"id": f"call_{chance.getrandbits(96):x}", "type": "function", "function": function}
        message = {"role": "assistant", **({"content": words(80)} if is_last else {"tool_calls": [call]})}
        choice = {"index": 0, "message": message, "finish_reason": "stop" if is_last else "tool_calls"}
        usage = {"prompt_tokens": size // 3, "completion_tokens": 20, "total_tokens": size // 3 + 20}
        reply = {"id": f"chatcmpl-{chance.getrandbits(96):x}", "object": "chat.completion", "created": 1}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**reply, "model": "gpt-4o-mini", "choices": [choice], "usage": usage}).encode())

    def log_message(self, *_):
        pass


def agent(client, tracer):
    history = [{"role": "system", "content": words(60)}, {"role": "user", "content": words(20)}]
    with tracer.start_as_current_span("agent", attributes={"openinference.span.kind": "AGENT"}):
        while True:
            message = client.chat.completions.create(model="gpt-4o-mini", messages=history, tools=TOOLS)
            if not (calls := message.choices[0].message.tool_calls):
                return
            records = [{"id": chance.randrange(10**6), "title": words(3), "text": words(11)} for _ in range(RECORDS)]
            result = json.dumps(records)
            tool = {"openinference.span.kind": "TOOL", "tool.name": "search", "output.value": result}
            tracer.start_span("search", attributes={**tool, "input.value": calls[0].function.arguments}).end()
            history.append({"role": "assistant", "tool_calls": [calls[0].model_dump()]})
            history.append({"role": "tool", "tool_call_id": calls[0].id, "content": result})


def main():
    server = HTTPServer(("127.0.0.1", 0), ScriptedModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    provider, exporter = TracerProvider(span_limits=SpanLimits(max_span_attributes=10_000)), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    client = OpenAI(base_url=f"http://127.0.0.1:{server.server_port}/v1", api_key="unused")
    for number in range(int(sys.argv[2])):
        agent(client, provider.get_tracer("agent"))
        data = encode_spans(exporter.get_finished_spans()).SerializeToString()
        Path(sys.argv[1], f"{number:02}.otlp").write_bytes(data)
        exporter.clear()


main()
