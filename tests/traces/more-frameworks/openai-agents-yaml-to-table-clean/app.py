# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "openai-agents==0.28.0",
#   "openai==3.76.1",
#   "pyyaml==6.0.5",
#   "opentelemetry-instrumentation-genai-openai-agents==1.3b0",
#   "opentelemetry-instrumentation-genai-openai==1.3b0",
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

provider = TracerProvider(resource=Resource.create({"service.name": "nursery"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
import agents

agents.set_trace_processors([])  # no upload to the vendor
from opentelemetry.instrumentation.genai.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
import yaml

rng = random.Random(116)
PLANTS = rng.sample(
    [
        f"{a} {b}"
        for a in ["Salvia", "Geranium", "Acer", "Hosta", "Dahlia", "Iris"]
        for b in ["alba", "nana", "aurea", "rubra", "gracilis"]
    ],
    24,
)
ROWS = [
    {
        "botanical_name": name,
        "batch_reference": f"B{rng.randrange(10**4, 10**5)}",
        "pots_in_stock": rng.randrange(4, 240),
        "needs_frost_cover": rng.random() < 0.3,
    }
    for name in PLANTS
]


def line(values):
    return "| " + " | ".join({"True": "yes", "False": "no"}.get(str(v), str(v)) for v in values) + " |"


from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))
from agents import RunConfig
from agents.run import ModelInputData


@function_tool
def outdoor_stock() -> str:
    """The plants standing outdoors, as YAML."""
    return yaml.safe_dump(ROWS, sort_keys=False)


def as_table(text):
    rows = sorted(yaml.safe_load(text), key=lambda r: r["botanical_name"])
    return "\n".join([line(rows[0]), line("---" for _ in rows[0]), *(line(r.values()) for r in rows)])


def compact(data):
    items = [
        {**i, "output": as_table(i["output"])} if i.get("type") == "function_call_output" else i
        for i in data.model_data.input
    ]
    return ModelInputData(input=items, instructions=data.model_data.instructions)


agent = Agent(name="Nursery", instructions="You help run a plant nursery.", model=llm, tools=[outdoor_stock])
print(
    Runner.run_sync(
        agent,
        "Frost forecast tonight. How many pots do we have to cover in total?",
        run_config=RunConfig(call_model_input_filter=compact),
    ).final_output
)
provider.shutdown()
