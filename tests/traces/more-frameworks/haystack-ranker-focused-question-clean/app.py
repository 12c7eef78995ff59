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

provider = TracerProvider(resource=Resource.create({"service.name": "rentals"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
from openinference.instrumentation.haystack import HaystackInstrumentor

HaystackInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(113)
NAMES = rng.sample([a + b for a in ["翠湖", "金桂", "望江", "枫林", "海棠", "青竹"] for b in ["花园", "公寓", "新村", "雅苑"]], 16)
ROWS = [
    {"小区": name, "月租": rent, "面积": rng.randrange(38, 75), "步行": rng.randrange(3, 20)}
    for name, rent in zip(NAMES, rng.sample(range(2600, 6500, 50), 16))
]


def sentence(r):
    return f"{r['小区']}一居室，{r['面积']}平米，月租{r['月租']}元，步行到地铁约{r['步行']}分钟。"


from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.utils import Secret

llm = OpenAIChatGenerator(model=MODEL, api_base_url=BASE_URL, api_key=Secret.from_token(API_KEY))
from haystack import Document, Pipeline
from haystack.components.builders import ChatPromptBuilder
from haystack.components.rankers import MetaFieldRanker

template = [
    ChatMessage.from_user(
        "房源：\n{% for d in documents %}{{ loop.index }}. {{ d.content }}\n{% endfor %}\n{{ question }}"
    )
]
pipeline = Pipeline()
pipeline.add_component("ranker", MetaFieldRanker(meta_field="rent", sort_order="ascending", top_k=3))
pipeline.add_component("prompt", ChatPromptBuilder(template, required_variables="*"))
pipeline.add_component("llm", llm)
pipeline.connect("ranker.documents", "prompt.documents")
pipeline.connect("prompt.prompt", "llm.messages")
documents = [Document(content=sentence(r), meta={"rent": r["月租"]}) for r in ROWS]
print(
    pipeline.run(
        {"ranker": {"documents": documents}, "prompt": {"question": "预算有限，给我挑三套租金低的就行，离地铁远不远？"}}
    )["llm"]["replies"][0].text
)
provider.shutdown()
