# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "llama-index-core==0.14.26",
#   "llama-index-llms-openai-like==0.8.1",
#   "openai==3.76.1",
#   "openinference-instrumentation-llama-index==4.6.1",
#   "opentelemetry-sdk==1.45.1",
#   "opentelemetry-exporter-otlp-json-http==0.66b1",
# ]
# ///
import os

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Tracing: spans go to OTEL_EXPORTER_OTLP_ENDPOINT when it is set.
from opentelemetry import trace
from opentelemetry.exporter.otlp.json.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(resource=Resource.create({"service.name": "staff-handbook"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

LlamaIndexInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
ROWS = [
    {"topic": t, "text": f"Topic: {t}\nOwner: {o}\nRule: {r}"}
    for t, o, r in [
        ("Parking", "Facilities", "Spaces are booked by the day in the staff app."),
        ("Sick leave", "People team", "Tell your manager before 10:00 on the first day."),
        ("Visitors", "Reception", "Guests sign in and wear a paper pass."),
        ("Laptops", "IT", "Machines are replaced after four years."),
        ("Rail travel", "Finance", "Book standard class through the travel desk."),
        (
            "Lost badge",
            "Security",
            "Call extension 4410 to block it, then collect a new one from reception for 10 euros.",
        ),
        ("Training", "People team", "Each person has 900 euros a year for courses."),
        ("Gifts", "Legal", "Declare anything worth over 50 euros."),
        ("Home working", "People team", "Up to three days a week, agreed with the team."),
        ("Bicycles", "Facilities", "The basement cage opens with a fob."),
        ("Overtime", "Finance", "Claims close on the fifth of the next month."),
        ("Pets", "Facilities", "Dogs may come in on Fridays."),
    ]
]

from llama_index.core import Settings
from llama_index.llms.openai_like import OpenAILike

Settings.llm = OpenAILike(
    model=MODEL,
    api_base=BASE_URL,
    api_key=API_KEY,
    is_chat_model=True,
    is_function_calling_model=True,
    context_window=32000,
)
from llama_index.core import SummaryIndex
from llama_index.core.postprocessor import LLMRerank
from llama_index.core.schema import TextNode

index = SummaryIndex([TextNode(text=r["text"]) for r in ROWS])
engine = index.as_query_engine(node_postprocessors=[LLMRerank(top_n=2, choice_batch_size=20)])
print(engine.query("I think I left my door card on the tram. What do I do?"))
provider.shutdown()
