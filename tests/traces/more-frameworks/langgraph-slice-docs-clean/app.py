# /// script
# requires-python = ">=3.11"
# dependencies = [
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

provider = TracerProvider(resource=Resource.create({"service.name": "upgrade-advisor"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from opentelemetry.instrumentation.langchain import LangchainInstrumentor

LangchainInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(104)
AREAS = rng.sample(
    ["scheduler", "exporter", "webhook", "importer", "dashboard", "paginator", "mailer", "uploader", "tokenizer", "profiler", "migrator", "linter", "router", "watcher", "indexer", "renderer", "notifier", "archiver", "resolver"],
    19,
)
BREAKS = {
    3: "The `--legacy` flag is removed.",
    11: "Timestamps in the API are now UTC, not local time.",
    16: "The config key `db_url` is renamed to `database.url`.",
}
ROWS = [
    {
        "version": f"v4.{i + 1}.0",
        "text": f"- The {area} {rng.choice(['starts faster', 'uses less memory', 'logs clearer errors', 'retries on timeouts'])}.\n"
        f"- Fixed {rng.choice(['a crash', 'a leak', 'a race', 'a wrong default'])} in the {area} (#{rng.randrange(2000, 4000)})."
        + (f"\n- **Breaking:** {BREAKS[i]}" if i in BREAKS else ""),
    }
    for i, area in enumerate(AREAS)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from typing import TypedDict

from langchain_core.documents import Document
from langgraph.graph import END, START, StateGraph


class State(TypedDict, total=False):
    question: str
    docs: list[Document]
    answer: str


def load_notes(state):
    return {"docs": [Document(f"## {r['version']}\n\n{r['text']}", metadata={"source": "CHANGELOG.md"}) for r in ROWS]}


def generate(state):
    context = "\n\n".join(d.page_content for d in state["docs"][:50])
    return {
        "answer": llm.invoke(
            [("system", "Answer from these release notes.\n\n" + context), ("user", state["question"])]
        ).content
    }


graph = (
    StateGraph(State)
    .add_sequence([load_notes, generate])
    .add_edge(START, "load_notes")
    .add_edge("generate", END)
    .compile()
)
print(graph.invoke({"question": "We're still on 4.0 and want to jump to the latest. What's going to break?"})["answer"])
provider.shutdown()
