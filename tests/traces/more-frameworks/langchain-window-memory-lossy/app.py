# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "langchain-classic==1.1.0",
#   "langchain-core==1.9.6",
#   "langchain-openai==1.8.11",
#   "openai==3.76.1",
#   "openinference-instrumentation-langchain==0.1.90",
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

provider = TracerProvider(resource=Resource.create({"service.name": "expense-helper"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(103)
SHOPS = rng.sample(
    [a + b for a in ["锦江", "川香", "蓉城", "望江", "春熙", "青羊", "天府"] for b in ["酒店", "餐厅", "图文", "租车"]], 21
)
ROWS = [
    {
        "发票号": str(rng.randrange(10**7, 10**8)),
        "商户": shop,
        "日期": f"11月{9 + i // 3}日",
        "金额": f"{rng.uniform(18, 760):.2f}元",
    }
    for i, shop in enumerate(SHOPS)
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain_classic.chains import ConversationChain
from langchain_classic.memory import ConversationBufferWindowMemory

chat = ConversationChain(llm=llm, memory=ConversationBufferWindowMemory(human_prefix="Human"))
for day, lead in enumerate(
    ["我把去成都出差的发票按天发给你，先记着。", "第二天的：", "接着来", "12号的", "还有这几张", "周六的", "最后一天："]
):
    blocks = ["\n".join(f"{k}：{v}" for k, v in r.items()) for r in ROWS[day * 3 : day * 3 + 3]]
    chat.predict(input=lead + "\n\n" + "\n\n".join(blocks))
print(chat.predict(input="发完了。这趟出差我能报多少钱？"))
provider.shutdown()
