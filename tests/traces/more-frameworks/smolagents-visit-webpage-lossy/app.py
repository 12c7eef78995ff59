# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "smolagents==1.26.0",
#   "openai==3.76.1",
#   "markdownify==1.2.4",
#   "requests==2.34.2",
#   "openinference-instrumentation-smolagents==0.1.43",
#   "opentelemetry-sdk==1.45.1",
#   "opentelemetry-exporter-otlp-json-http==0.66b1",
# ]
# ///
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Tracing: spans go to OTEL_EXPORTER_OTLP_ENDPOINT when it is set.
from opentelemetry import trace
from opentelemetry.exporter.otlp.json.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(resource=Resource.create({"service.name": "trip-planner"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.smolagents import SmolagentsInstrumentor

SmolagentsInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(107)
NAMES = rng.sample(
    [
        f"{a} {b}"
        for a in ["Heron", "Bracken", "Quarry", "Larch", "Otter", "Beacon", "Millrace", "Foxglove", "Curlew", "Slate", "Rowan"]
        for b in ["Farm", "Meadow", "Wood", "Bank", "Hollow", "Fields", "Bay"]
    ],
    68,
)
ROWS = [
    {
        "Campsite": n,
        "Pitches": rng.randrange(8, 120),
        "Dogs": rng.choice(["welcome", "on a lead", "no"]),
        "Opens": rng.choice(["March", "April", "May"]),
        "Per night": "£9.50" if i == 59 else f"£{rng.randrange(14, 42)}.{rng.choice(['00', '50'])}",
    }
    for i, n in enumerate(NAMES)
]

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from smolagents import OpenAIServerModel, ToolCallingAgent, VisitWebpageTool

PAGE = (
    "<html><body><h1>Campsites in the national park</h1><p>Prices are for a tent and two adults.</p><table><tr>"
    + "".join(f"<th>{k}</th>" for k in ROWS[0])
    + "</tr>"
    + "".join("<tr>" + "".join(f"<td>{v}</td>" for v in r.values()) + "</tr>" for r in ROWS)
    + "</table></body></html>"
)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(PAGE.encode())


threading.Thread(target=HTTPServer(("127.0.0.1", 8490), Site).serve_forever, daemon=True).start()
llm = OpenAIServerModel(model_id=MODEL, api_base=BASE_URL, api_key=API_KEY)
agent = ToolCallingAgent(tools=[VisitWebpageTool(max_output_length=2500)], model=llm, verbosity_level=0)
print(agent.run("Find me the cheapest place to pitch a tent on http://127.0.0.1:8490/campsites"))
provider.shutdown()
