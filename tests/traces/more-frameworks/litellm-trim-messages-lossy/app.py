# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "litellm==1.114.2",
#   "openai==3.76.1",
#   "openinference-instrumentation-litellm==0.1.51",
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

provider = TracerProvider(resource=Resource.create({"service.name": "expenses"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
from openinference.instrumentation.litellm import LiteLLMInstrumentor

LiteLLMInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(110)
NAMES = rng.sample(
    [a + b for a in "赵钱孙李周吴郑王冯陈" for b in ["思远", "雨桐", "建国", "晓琳", "子轩", "慧敏"]], 44
)
ROWS = [
    {
        "单据号": f"BX{n}",
        "报销人": name,
        "事由": rng.choice(["客户招待", "高铁票", "办公用品", "市内打车", "酒店住宿"]),
        "金额": f"{rng.uniform(30, 2600):.2f}",
    }
    for n, name in zip(rng.sample(range(10**5, 10**6), 44), NAMES)
]


def render(rows):
    return "\n".join("\t".join(line) for line in [ROWS[0].keys(), *(r.values() for r in rows)])


import litellm
from litellm.utils import trim_messages

litellm.telemetry = False

history = [{"role": "system", "content": "你是财务部的助手。"}]
for text in [
    "这是从表格里复制的上半月报销，先别算，后面还有：\n" + render(ROWS[:24]),
    "下半月的：\n" + render(ROWS[24:]),
    "发完了。这个月总共要打多少钱？",
]:
    history.append({"role": "user", "content": text})
    reply = litellm.completion(
        model="openai/" + MODEL, api_base=BASE_URL, api_key=API_KEY, messages=trim_messages(history, max_tokens=900)
    )
    history.append({"role": "assistant", "content": reply.choices[0].message.content})
print(history[-1]["content"])
provider.shutdown()
