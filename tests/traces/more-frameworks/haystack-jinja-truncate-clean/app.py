# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "haystack-ai==3.4.1",
#   "openai==3.76.1",
#   "openinference-instrumentation-haystack==0.1.46",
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

provider = TracerProvider(resource=Resource.create({"service.name": "site-snags"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
from openinference.instrumentation.haystack import HaystackInstrumentor

HaystackInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(107)
PLACES = rng.sample(
    [
        f"{floor} {room}"
        for floor in ["Ground floor", "First floor", "Second floor", "Annex"]
        for room in ["kitchen", "hallway", "bathroom", "study", "landing", "bedroom", "cloakroom"]
    ],
    26,
)
FAULTS = {
    "electrician": ["socket has no earth", "dimmer buzzes under load", "downlight flickers"],
    "plumber": ["radiator valve weeps", "pipe knocks when heating starts"],
    "joiner": ["door catches on the frame", "skirting has lifted at the corner", "window sash sticks"],
}
ROWS = [
    {"place": place, "fault": rng.choice(FAULTS[trade]), "trade": trade, "quote": rng.randrange(45, 480)}
    for place in PLACES
    for trade in [rng.choice(list(FAULTS))]
]


def item(r):
    return f"{r['place']}: {r['fault']} ({r['trade']}, quoted £{r['quote']})"


from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.utils import Secret

llm = OpenAIChatGenerator(model=MODEL, api_base_url=BASE_URL, api_key=Secret.from_token(API_KEY))
from haystack import Pipeline
from haystack.components.builders import ChatPromptBuilder

template = [
    ChatMessage.from_system("You help a homeowner deal with their builder."),
    ChatMessage.from_user("Surveyor's snag list:\n{{ report | truncate(12000) }}\n\n{{ question }}"),
]
pipeline = Pipeline()
pipeline.add_component("prompt", ChatPromptBuilder(template, required_variables="*"))
pipeline.add_component("llm", llm)
pipeline.connect("prompt.prompt", "llm.messages")
report = "\n".join(f"{n}. {item(r)}" for n, r in enumerate(ROWS, 1))
question = "What should I hold back from the final payment to cover the lot?"
print(pipeline.run({"prompt": {"report": report, "question": question}})["llm"]["replies"][0].text)
provider.shutdown()
