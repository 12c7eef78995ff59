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

provider = TracerProvider(resource=Resource.create({"service.name": "supplier-contracts"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
from openinference.instrumentation.haystack import HaystackInstrumentor

HaystackInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(106)
NAMES = rng.sample(
    [a + b for a in ["恒达", "瑞丰", "锦程", "华岳", "启明", "远舟", "嘉禾"] for b in ["包装", "五金", "物流", "印务"]], 17
)
ROWS = [
    {
        "供应商": name,
        "合同": f"HT-{rng.randrange(10**4, 10**5)}",
        "账期": rng.choice([30, 45, 60, 90]),
        "续约": rng.choice(["到期自动续约一年", "到期前需重新议价", "到期即终止"]),
    }
    for name in NAMES
]


def sentence(r):
    return f"供应商{r['供应商']}的合同（{r['合同']}）约定账期{r['账期']}天，{r['续约']}。"


from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.utils import Secret

llm = OpenAIChatGenerator(model=MODEL, api_base_url=BASE_URL, api_key=Secret.from_token(API_KEY))
from haystack import Document, Pipeline
from haystack.components.builders import ChatPromptBuilder
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.document_stores.in_memory import InMemoryDocumentStore

store = InMemoryDocumentStore(bm25_tokenization_regex=r"[\u4e00-\u9fff]|[A-Za-z0-9]+")
store.write_documents([Document(content=sentence(r)) for r in ROWS])
template = [
    ChatMessage.from_user("参考资料：\n{% for d in documents %}- {{ d.content }}\n{% endfor %}\n问题：{{ question }}")
]
pipeline = Pipeline()
pipeline.add_component("retriever", InMemoryBM25Retriever(store, top_k=50))
pipeline.add_component("prompt", ChatPromptBuilder(template, required_variables="*"))
pipeline.add_component("llm", llm)
pipeline.connect("retriever.documents", "prompt.documents")
pipeline.connect("prompt.prompt", "llm.messages")
question = "咱们各家供应商的合同账期平均下来是多少天？"
print(pipeline.run({"retriever": {"query": question}, "prompt": {"question": question}})["llm"]["replies"][0].text)
provider.shutdown()
