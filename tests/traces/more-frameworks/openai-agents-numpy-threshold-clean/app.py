# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "openai-agents==0.28.0",
#   "openai==3.76.1",
#   "numpy==2.4.6",
#   "opentelemetry-instrumentation-genai-openai-agents==1.3b0",
#   "opentelemetry-instrumentation-genai-openai==1.3b0",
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

provider = TracerProvider(resource=Resource.create({"service.name": "boiler-room"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
import agents

agents.set_trace_processors([])  # no upload to the vendor
from opentelemetry.instrumentation.genai.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(112)
ROWS = [rng.randrange(140, 190) + (130 if 812 <= minute < 821 else 0) for minute in range(1440)]

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))
import numpy as np


@function_tool
def pressure_log(boiler: str) -> str:
    """Yesterday's pressure in kPa, one reading a minute."""
    with np.printoptions(linewidth=120, threshold=2000):
        return repr(np.array(ROWS))


agent = Agent(name="Plant", instructions="You assist a building's maintenance team.", model=llm, tools=[pressure_log])
print(Runner.run_sync(agent, "Did boiler B go over 250 kPa at any point yesterday?").final_output)
provider.shutdown()
