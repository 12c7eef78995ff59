# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "pydantic-ai-slim[openai]==2.82.0",
#   "openai==3.76.1",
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

provider = TracerProvider(resource=Resource.create({"service.name": "parcel-support"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from pydantic_ai import Agent

Agent.instrument_all()

# Made-up data.
import datetime

rng = random.Random(117)
ROWS = [
    {
        "parcel": f"PK{rng.randrange(10**7, 10**8)}",
        "sent": str(datetime.date(2026, 12, 18) - datetime.timedelta(i * 4)),
        "scans": [
            {"event": "collected", "place": "Ghent"},
            {"event": "held at customs" if i == 0 else "delivered", "place": rng.choice(["Basel", "Oslo", "Dover"])},
        ],
    }
    for i in range(47)
]

from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

llm = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=API_KEY))
agent = Agent(llm)


@agent.tool_plain
def my_parcels(after: str | None = None) -> dict:
    """Return the customer's parcels, newest first."""
    start = [r["parcel"] for r in ROWS].index(after) + 1 if after else 0
    page = ROWS[start : start + 10]
    return {
        "data": page,
        "page_info": {"total_count": len(ROWS), "has_more": start + 10 < len(ROWS), "end_cursor": page[-1]["parcel"]},
    }


print(agent.run_sync("Any idea where the parcel I sent most recently has got to?").output)
provider.shutdown()
