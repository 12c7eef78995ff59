# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "strands-agents[openai]==1.70.0",
#   "openai==3.76.1",
#   "openinference-instrumentation-strands-agents==0.1.12",
#   "opentelemetry-sdk==1.45.1",
#   "opentelemetry-exporter-otlp-json-http==0.66b1",
# ]
# ///
import json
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

provider = TracerProvider(resource=Resource.create({"service.name": "fleet"}))
from openinference.instrumentation.strands_agents import StrandsAgentsToOpenInferenceProcessor

provider.add_span_processor(StrandsAgentsToOpenInferenceProcessor())
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

# Made-up data.
rng = random.Random(105)
PEOPLE = rng.sample(
    [
        f"{a} {b}"
        for a in ["Imogen", "Tariq", "Wanjiru", "Mateo", "Sunniva", "Declan", "Priya", "Oskar"]
        for b in ["Achebe", "Lindqvist", "Moreau", "Tanaka", "Okafor", "Bianchi"]
    ],
    28,
)
ROWS = [
    {
        "van": f"VN-{n}",
        "driver": who,
        "odometer_km": rng.randrange(20000, 190000),
        "service_overdue": rng.random() < 0.35,
    }
    for n, who in zip(rng.sample(range(1000, 9999), 28), PEOPLE)
]


def render(rows):
    return json.dumps({r["van"]: {k: v for k, v in r.items() if k != "van"} for r in rows})


from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.models.openai import OpenAIModel

llm = OpenAIModel(model_id=MODEL, client_args={"base_url": BASE_URL, "api_key": API_KEY})
from strands.hooks import BeforeModelCallEvent
from strands.types.exceptions import ContextWindowOverflowException


@tool
def fleet_status() -> str:
    """Current state of the vans, keyed by van number."""
    return render(ROWS)


def size_guard(event: BeforeModelCallEvent):
    """The local server never reports an overflow, so report one ourselves."""
    if len(json.dumps(event.agent.messages)) > 2000:
        event.agent.conversation_manager.reduce_context(event.agent, e=ContextWindowOverflowException("over budget"))


agent = Agent(
    model=llm, tools=[fleet_status], callback_handler=None, conversation_manager=SlidingWindowConversationManager()
)
agent.hooks.add_callback(BeforeModelCallEvent, size_guard)
print(agent("Who do I need to chase about overdue servicing? Don't want to miss anyone."))
provider.shutdown()
