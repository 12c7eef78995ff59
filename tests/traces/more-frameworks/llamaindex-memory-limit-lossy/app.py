# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "llama-index-core==0.14.26",
#   "llama-index-llms-openai-like==0.8.1",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-llamaindex==0.62.4",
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

provider = TracerProvider(resource=Resource.create({"service.name": "energy-desk"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from opentelemetry.instrumentation.llamaindex import LlamaIndexInstrumentor

LlamaIndexInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(105)
ROWS = [
    {
        "meter": f"1ESY{rng.randrange(10**6, 10**7)}",
        "building": b,
        "flat": f"{i // 4 + 1}{'ABCD'[i % 4]}",
        "kwh": f"{rng.uniform(900, top):.1f}".replace(".", ","),
    }
    for b, top in (("Lindenhof", 6900), ("Am Kanal", 4200), ("Parkblick", 4200))
    for i in range(18)
]

from llama_index.core import Settings
from llama_index.llms.openai_like import OpenAILike

Settings.llm = OpenAILike(
    model=MODEL,
    api_base=BASE_URL,
    api_key=API_KEY,
    is_chat_model=True,
    is_function_calling_model=True,
    context_window=32000,
)
import asyncio

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory


def meter_export(building: str) -> str:
    """Return last year's electricity use in one building."""
    return "\n".join([";".join(ROWS[0])] + [";".join(r.values()) for r in ROWS if r["building"] == building])


async def main():
    agent, memory = FunctionAgent(tools=[meter_export], streaming=False), Memory.from_defaults(token_limit=1200)
    for message in [
        "Pull up the meter export for Lindenhof.",
        "Same for Am Kanal, please.",
        "And Parkblick.",
        "Right. Across the three buildings, which flat used the most power?",
    ]:
        print(await agent.run(message, memory=memory))


asyncio.run(main())
provider.shutdown()
