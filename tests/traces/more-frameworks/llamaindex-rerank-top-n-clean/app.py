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

provider = TracerProvider(resource=Resource.create({"service.name": "weekly-report"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

LlamaIndexInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(106)
RISKS = [
    "钢材到货晚了两周",
    "塔吊年检还没通过",
    "分包队伍人手不足",
    "基坑渗水需要加固",
    "设计变更尚未批复",
    "夜间施工被居民投诉",
    "进度款迟迟未到账",
    "临时用电容量不够",
    "混凝土试块强度偏低",
    "管线迁改方案未定",
    "消防验收资料缺项",
]
ROWS = [
    {
        "project": p,
        "risk": k,
        "text": f"{p}项目周报：本周完成产值{rng.randrange(80, 900)}万元，总体进度{rng.randrange(15, 95)}%。目前的主要风险是{k}。",
    }
    for p, k in zip(
        ["滨江花园", "城北小学", "东湖大桥", "高新厂房", "南站广场", "西郊水厂", "云栖公寓", "中医院新楼", "港区仓库", "体育中心", "老街改造"],
        RISKS,
    )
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
engine = index.as_query_engine(node_postprocessors=[LLMRerank(top_n=20, choice_batch_size=20)])
print(engine.query("下午开例会，帮我把各个在建项目的风险汇总一下。"))
provider.shutdown()
