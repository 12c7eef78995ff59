# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "langchain==1.7.1",
#   "langchain-core==1.9.6",
#   "langgraph==1.3.6",
#   "langchain-openai==1.8.11",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-langchain==0.62.4",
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

provider = TracerProvider(resource=Resource.create({"service.name": "night-ops"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from opentelemetry.instrumentation.langchain import LangchainInstrumentor

LangchainInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(102)
JOBS = rng.sample(
    [
        f"{a}-{b}"
        for a in ["crm", "wiki", "mail", "erp", "git", "ldap", "dns", "pos", "hr", "cad", "vpn", "bi"]
        for b in ["db", "files", "conf", "logs", "keys", "media", "idx", "queue", "cache", "dump", "certs", "spool"]
    ],
    137,
)
ROWS = [
    {
        "time": f"Dec 14 {1 + i // 40:02d}:{i % 40 * 3 // 2:02d}:{rng.randrange(60):02d}",
        "process": f"backupd[{4100 + i * 3}]:",
        "job": job,
        "result": "FAILED no space left" if i in (118, 119, 131) else f"ok {rng.randrange(2, 900)}M",
    }
    for i, job in enumerate(JOBS)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HostExecutionPolicy, ShellToolMiddleware

Path("logs").mkdir(exist_ok=True)
Path("logs/backup.log").write_text("".join(" ".join(r.values()) + "\n" for r in ROWS))
agent = create_agent(
    llm,
    system_prompt="You help the on-call engineer. Last night's log is backup.log in the working directory.",
    middleware=[ShellToolMiddleware("logs", execution_policy=HostExecutionPolicy(max_output_lines=1000))],
)
print(
    agent.invoke({"messages": [("user", "morning - did anything go wrong with the backups overnight?")]})["messages"][
        -1
    ].content
)
provider.shutdown()
