# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "deepagents==0.7.32",
#   "langchain==1.7.1",
#   "langchain-core==1.9.6",
#   "langgraph==1.3.6",
#   "langchain-openai==1.8.11",
#   "openai==3.76.1",
#   "tabulate==0.10.0",
#   "opentelemetry-instrumentation-genai-langchain==1.3b0",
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

provider = TracerProvider(resource=Resource.create({"service.name": "fleet-desk"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(101)
ROWS = [
    {
        "plate": f"{rng.choice(['KT', 'LM', 'YD', 'BN'])}{rng.randrange(17, 26)} {''.join(rng.choices('ABCDEFGHJKLMNPRSTUVWXY', k=3))}",
        "model": rng.choice(["Transit", "Sprinter", "Vivaro", "Berlingo", "Crafter"]),
        "depot": rng.choice(["Leeds", "Derby", "Exeter"]),
        "odometer_km": rng.randrange(8000, 240000),
        "test_due": f"2027-{rng.randrange(1, 13):02d}-{rng.randrange(1, 29):02d}",
    }
    for _ in range(74)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from deepagents import create_deep_agent
from deepagents.middleware.filesystem import FilesystemMiddleware
from tabulate import tabulate


def vehicle_register() -> str:
    """Print the company's vehicle register."""
    return tabulate(ROWS, headers="keys", tablefmt="psql")


agent = create_deep_agent(
    model=llm, tools=[vehicle_register], middleware=[FilesystemMiddleware(tool_token_limit_before_evict=None)]
)
print(
    agent.invoke(
        {"messages": [("user", "We can afford to replace one van this year. Which has done the most miles?")]}
    )["messages"][-1].content
)
provider.shutdown()
