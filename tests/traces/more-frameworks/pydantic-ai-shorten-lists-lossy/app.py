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

provider = TracerProvider(resource=Resource.create({"service.name": "garden-helper"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from pydantic_ai import Agent

Agent.instrument_all()

# Made-up data.
import datetime

rng = random.Random(108)
ROWS = [
    {
        "date": str(datetime.date(2026, 9, 1) + datetime.timedelta(i)),
        "rain_mm": rng.choice([0.0, 0.0, round(rng.uniform(0.2, 19), 1)]),
        "temp_min_c": round(11 - i * 0.2 + rng.uniform(-3, 3), 1),
    }
    for i in range(61)
]

from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

llm = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL, api_key=API_KEY))
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ToolReturnPart


def shorten(value):
    if isinstance(value, dict):
        return {k: shorten(v) for k, v in value.items()}
    return [shorten(v) for v in value[:25]] if isinstance(value, list) else value


class KeepResultsSmall(AbstractCapability):
    async def before_model_request(self, ctx, request_context):
        for part in request_context.messages[-1].parts:
            if isinstance(part, ToolReturnPart):
                part.content = shorten(part.content)
        return request_context


agent = Agent(llm, capabilities=[KeepResultsSmall()])


@agent.tool_plain
def weather_history(season: str) -> dict:
    """Return daily readings from the allotment's weather station."""
    return {"station": "Allotment north gate", "daily": {k: [r[k] for r in ROWS] for k in ROWS[0]}}


print(agent.run_sync("How much rain did we end up getting this autumn, and was there ever a frost?").output)
provider.shutdown()
