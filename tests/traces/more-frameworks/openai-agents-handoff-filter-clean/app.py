# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "openai-agents==0.28.0",
#   "openai==3.76.1",
#   "openinference-instrumentation-openai-agents==2.6.0",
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

provider = TracerProvider(resource=Resource.create({"service.name": "events-desk"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
import agents

agents.set_trace_processors([])  # no upload to the vendor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
from dataclasses import dataclass


@dataclass
class Guest:
    name: str
    table: int
    diet: str | None
    booking: str


rng = random.Random(111)
NAMES = rng.sample(
    [
        f"{a} {b}"
        for a in ["Aoife", "Bashir", "Carmen", "Dmitri", "Esi", "Farah", "Gustav"]
        for b in ["O'Neill", "Haddad", "Villanueva", "Petrov", "Mensah"]
    ],
    22,
)
ROWS = [
    Guest(
        name,
        rng.randrange(1, 5),
        rng.choice([None, None, "vegan", "coeliac", "nut allergy"]),
        "".join(rng.choices("BCDFGHJKLMNPQRSTVWXZ", k=6)),
    )
    for name in NAMES
]

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))
from agents import handoff


@function_tool
def confirmed_guests(event: str) -> list[Guest]:
    """The confirmed guests of an event."""
    return ROWS


catering = Agent(name="Catering", instructions="You write short briefs for the kitchen.", model=llm)
desk = Agent(
    name="Front desk",
    instructions="Look up the guests, then pass food questions to Catering.",
    model=llm,
    tools=[confirmed_guests],
    handoffs=[handoff(catering)],
)
print(
    Runner.run_sync(desk, "Can you let the kitchen know what special meals we need for Saturday's gala?").final_output
)
provider.shutdown()
