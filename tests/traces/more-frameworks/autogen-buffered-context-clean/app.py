# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "autogen-agentchat==0.7.5",
#   "autogen-core==0.7.5",
#   "autogen-ext[openai]==0.7.5",
#   "openai==3.76.1",
#   "pyyaml==6.0.5",
#   "openinference-instrumentation-autogen-agentchat==0.1.22",
#   "openinference-instrumentation-openai==0.1.81",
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

provider = TracerProvider(resource=Resource.create({"service.name": "cert-watch"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.autogen_agentchat import AutogenAgentChatInstrumentor

AutogenAgentChatInstrumentor().instrument(tracer_provider=provider)
from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
import yaml

rng = random.Random(101)
NAMES = rng.sample(
    ["billing", "search", "images", "login", "metrics", "mailer", "ledger", "uploads", "status", "graph", "queue", "wiki", "chat", "forms", "maps", "video", "alerts", "vault", "feeds", "admin", "payroll", "survey", "docs", "backup"],
    21,
)
CLUSTERS = ["dublin", "ohio", "sydney"]
ROWS = [
    {
        "secret": f"{name}-tls",
        "issuer": rng.choice(["acme-prod", "internal-ca"]),
        "days_left": rng.randrange(3, 89),
        "serial": "".join(rng.choices("ABCDEF", k=2)) + f"{rng.randrange(16**8):08X}",
    }
    for name in NAMES
]


def render(rows):
    return yaml.safe_dump({"certificates": rows}, sort_keys=False)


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
from autogen_core.model_context import BufferedChatCompletionContext


def list_certificates(cluster: str) -> str:
    """List the TLS certificates of one cluster: dublin, ohio or sydney."""
    start = CLUSTERS.index(cluster) * 7
    return render(ROWS[start : start + 7])


agent = AssistantAgent(
    "sre",
    llm,
    tools=[list_certificates],
    max_tool_iterations=6,
    model_context=BufferedChatCompletionContext(buffer_size=50),
    system_message="You help the on-call engineer spot certificates that expire within 30 days.",
)
result = asyncio.run(
    agent.run(
        task="I'm off for a month starting Friday. Anything in dublin, ohio or sydney that'll expire while I'm away?"
    )
)
print(result.messages[-1].content)
provider.shutdown()
