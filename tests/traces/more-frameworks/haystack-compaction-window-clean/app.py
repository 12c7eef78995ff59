# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "haystack-ai==3.4.1",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-openai==0.62.4",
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

provider = TracerProvider(resource=Resource.create({"service.name": "cold-chain"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(109)
DAYS = ["mon", "tue", "wed", "thu"]
ROWS = [
    {
        "consignment": f"CN{rng.randrange(10**6, 10**7)}",
        "product": rng.choice(["insulin", "flu vaccine", "plasma", "eye drops"]),
        "peak_temp_c": round(rng.uniform(3, 10.5), 1),
        "logger": "".join(rng.choices("bcdfghjkmnpqrstvwxz", k=6)),
    }
    for _ in range(32)
]

from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.utils import Secret

llm = OpenAIChatGenerator(model=MODEL, api_base_url=BASE_URL, api_key=Secret.from_token(API_KEY))
from haystack.components.agents import Agent
from haystack.hooks.compaction import CompactionHook, SlidingWindowCompactor
from haystack.tools import tool


@tool
def deliveries(day: str) -> str:
    """Call the cold-chain gateway for one day's deliveries: mon, tue, wed or thu."""
    start = DAYS.index(day) * 8
    return json.dumps(
        {
            "statusCode": 200,
            "headers": {"content-type": "application/json"},
            "body": json.dumps({"deliveries": ROWS[start : start + 8]}),
        }
    )


hook = CompactionHook(compactor=SlidingWindowCompactor(), context_window=128000)
agent = Agent(
    chat_generator=llm,
    tools=[deliveries],
    hooks={"before_llm": [hook]},
    system_prompt="You work in quality assurance at a pharmacy wholesaler.",
)
question = "Need a quarantine list: every consignment Mon-Thu that went above 8C. Just the numbers pls"
print(agent.run(messages=[ChatMessage.from_user(question)])["last_message"].text)
provider.shutdown()
