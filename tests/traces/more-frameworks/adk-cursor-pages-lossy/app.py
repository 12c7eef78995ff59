# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "google-adk==2.17.1",
#   "litellm==1.114.2",
#   "openai==3.76.1",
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

provider = TracerProvider(resource=Resource.create({"service.name": "purchasing"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")

# Made-up data.
rng = random.Random(109)
GOODS = ["轴承", "密封圈", "法兰", "电磁阀", "联轴器", "滤芯", "皮带轮", "压力表"]
ROWS = [
    {
        "采购单号": f"CG2611{101 + i * 3}",
        "供应商": rng.choice(["恒达机电", "宏泰五金", "瑞丰液压", "金桥工贸"]),
        "明细": [
            {"物料": g, "订购": (n := rng.randrange(2, 30) * 10), "已到": n if rng.random() < 0.88 else n // 2}
            for g in rng.sample(GOODS, rng.randrange(1, 4))
        ],
    }
    for i in range(29)
]

import asyncio

from google.adk.agents import Agent
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import InMemoryRunner

CURSORS = ["", "c_3fa2b4", "c_7e1d90", "c_b85c27", None]


def list_purchase_orders(cursor: str = "") -> dict:
    """分页查询本月的采购单。"""
    page = CURSORS.index(cursor)
    return {"采购单": ROWS[page * 8 : page * 8 + 8], "next_cursor": CURSORS[page + 1]}


agent = Agent(
    name="buyer",
    model=LiteLlm("openai/" + MODEL, api_base=BASE_URL, api_key=API_KEY),
    instruction="你是采购部的助理。",
    tools=[list_purchase_orders],
)
asyncio.run(InMemoryRunner(agent=agent).run_debug("这个月还有哪些采购单没到齐？我好挨个去催。"))
provider.shutdown()
