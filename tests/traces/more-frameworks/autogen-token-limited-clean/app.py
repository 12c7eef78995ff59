# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "autogen-agentchat==0.7.5",
#   "autogen-core==0.7.5",
#   "autogen-ext[openai]==0.7.5",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-genai-openai==1.3b0",
#   "opentelemetry-sdk==1.45.1",
#   "opentelemetry-exporter-otlp-json-http==0.66b1",
# ]
# ///
import json
import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "gpt-4o-mini")

# Tracing: spans go to OTEL_EXPORTER_OTLP_ENDPOINT when it is set.
from opentelemetry import trace
from opentelemetry.exporter.otlp.json.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(resource=Resource.create({"service.name": "store-returns"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(103)
ROWS = [
    {"store": store, "month": month, "returns": rng.randrange(10), "complaints": rng.randrange(4)}
    for month in range(1, 13)
    for store in (1, 2, 3, 4)
]

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient

llm = OpenAIChatCompletionClient(
    model=MODEL,
    base_url=BASE_URL,
    api_key=API_KEY,
    model_info={
        "vision": False,
        "function_calling": True,
        "json_output": False,
        "structured_output": False,
        "family": "unknown",
    },
)
from autogen_core.model_context import TokenLimitedChatCompletionContext


def quarter_report(quarter: int) -> str:
    """Returns and complaints per store and month for one quarter (1 to 4) of last year."""
    return json.dumps(ROWS[(quarter - 1) * 12 : quarter * 12])


agent = AssistantAgent(
    "analyst",
    llm,
    tools=[quarter_report],
    max_tool_iterations=6,
    system_message="You are a retail analyst.",
    model_context=TokenLimitedChatCompletionContext(llm, token_limit=8000),
)
result = asyncio.run(agent.run(task="Over the whole of last year, which of our shops had the most returns?"))
print(result.messages[-1].content)
provider.shutdown()
