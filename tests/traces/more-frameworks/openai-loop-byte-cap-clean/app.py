# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "openai==3.76.1",
#   "openinference-instrumentation-openai==0.1.81",
#   "openinference-instrumentation==0.1.86",
#   "opentelemetry-sdk==1.45.1",
#   "opentelemetry-exporter-otlp-json-http==0.66b1",
# ]
# ///
import json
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

provider = TracerProvider(resource=Resource.create({"service.name": "store-sales"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)
from openinference.instrumentation import OITracer, TraceConfig

tracer = OITracer(provider.get_tracer(__name__), TraceConfig())

# Made-up data.
rng = random.Random(112)
ROWS = [
    {"store": s, "month": f"{m}月", "units": rng.randrange(5, 60) + m * 2}
    for m in range(1, 13)
    for s in ["朝阳店", "海淀店", "丰台店", "通州店", "昌平店", "大兴店", "顺义店", "房山店", "石景山店"]
]

import sqlite3

from openai import OpenAI

MAX_TOOL_BYTES = 65536
db = sqlite3.connect(":memory:")
db.execute("create table sales (store, month, units)")
db.executemany("insert into sales values (:store, :month, :units)", ROWS)


@tracer.tool
def run_sql(sql: str) -> str:
    """查询净水器销量表 sales(store, month, units)。"""
    return str(db.execute(sql).fetchall())


TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "run_sql",
            "description": run_sql.__doc__,
            "parameters": {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]},
        },
    }
]


@tracer.agent
def ask(question: str) -> str:
    llm, messages = OpenAI(base_url=BASE_URL, api_key=API_KEY), [{"role": "user", "content": question}]
    while (
        reply := llm.chat.completions.create(model=MODEL, messages=messages, tools=TOOLS).choices[0].message
    ).tool_calls:
        messages.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            result = run_sql(**json.loads(call.function.arguments))
            messages.append(
                {
                    "role": "tool",
                    "tool_call_id": call.id,
                    "content": result.encode()[:MAX_TOOL_BYTES].decode(errors="ignore"),
                }
            )
    return reply.content


print(ask("去年净水器哪家店卖得最好？"))
provider.shutdown()
