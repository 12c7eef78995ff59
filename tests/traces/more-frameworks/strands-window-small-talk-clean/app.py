# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "strands-agents[openai]==1.70.0",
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

provider = TracerProvider(resource=Resource.create({"service.name": "library-desk"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")

# Made-up data.
rng = random.Random(114)
TITLES = rng.sample(
    [
        f"The {a} {b}"
        for a in ["Salt", "Paper", "Winter", "Copper", "Quiet"]
        for b in ["Orchard", "Ferryman", "Atlas", "Lantern"]
    ],
    11,
)
ROWS = [
    {"title": title, "due": f"{rng.randrange(2, 29)} June", "barcode": str(rng.randrange(10**8, 10**9))}
    for title in TITLES
]


def item(r):
    return f"* {r['title']}, due {r['due']} (barcode {r['barcode']})"


from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.models.openai import OpenAIModel

llm = OpenAIModel(model_id=MODEL, client_args={"base_url": BASE_URL, "api_key": API_KEY})


@tool
def my_loans() -> str:
    """The books on the signed-in reader's card."""
    return "\n".join(item(r) for r in ROWS)


agent = Agent(
    model=llm,
    tools=[my_loans],
    system_prompt="You are the town library's friendly assistant.",
    callback_handler=None,
    conversation_manager=SlidingWindowConversationManager(window_size=2),
)
for question in [
    "Morning! Filthy weather out there.",
    "Ha, true. Got any tips for reading more? I keep nodding off.",
    "Cheers, I'll give that a go.",
    "Anyway, how many books have I got out altogether, and which is due back first?",
]:
    result = agent(question)
print(result)
provider.shutdown()
