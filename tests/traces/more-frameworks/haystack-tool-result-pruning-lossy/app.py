# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "haystack-ai==3.4.1",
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
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Tracing: spans go to OTEL_EXPORTER_OTLP_ENDPOINT when it is set.
from opentelemetry import trace
from opentelemetry.exporter.otlp.json.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(resource=Resource.create({"service.name": "grants"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(108)
GROUPS = rng.sample(
    [
        f"{a} {b}"
        for a in ["Harbour", "Millbrook", "Eastgate", "Larkfield", "Quayside", "Thornhill"]
        for b in ["Food Bank", "Youth Choir", "Repair Cafe", "Allotments", "Boxing Club"]
    ],
    24,
)
ROWS = [
    {
        "ref": f"GA-{rng.randrange(16**5):05X}",
        "applicant": {"name": name, "charity": rng.random() < 0.5},
        "requested": {"amount": rng.randrange(8, 190) * 50, "currency": "GBP"},
    }
    for name in GROUPS
]

from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.utils import Secret

llm = OpenAIChatGenerator(model=MODEL, api_base_url=BASE_URL, api_key=Secret.from_token(API_KEY))
from haystack.components.agents import Agent
from haystack.hooks.compaction import CompactionHook, ToolResultPruningCompactor
from haystack.tools import tool


@tool
def applications(after: str = "") -> str:
    """Grant applications in the current round. Pass the previous endCursor as `after` to continue."""
    start = int(after.removeprefix("cur_") or 0)
    info = {"hasNextPage": start + 8 < len(ROWS), "endCursor": f"cur_{start + 8}"}
    return json.dumps(
        {
            "data": {
                "round": {
                    "name": "Spring",
                    "applications": {"edges": [{"node": r} for r in ROWS[start : start + 8]], "pageInfo": info},
                }
            }
        }
    )


hook = CompactionHook(compactor=ToolResultPruningCompactor(), context_window=1600)
agent = Agent(
    chat_generator=llm,
    tools=[applications],
    hooks={"before_llm": [hook]},
    system_prompt="You support the trustees of a community fund.",
)
question = "We've got £60k in the pot. If we said yes to everybody this round, would it stretch?"
print(agent.run(messages=[ChatMessage.from_user(question)])["last_message"].text)
provider.shutdown()
