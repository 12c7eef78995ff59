# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "agno==3.1.10",
#   "openai==3.76.1",
#   "openinference-instrumentation-agno==1.0.15",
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

provider = TracerProvider(resource=Resource.create({"service.name": "office-helper"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.agno import AgnoInstrumentor

AgnoInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(116)
ROWS = [
    {
        "班次": f"B{201 + i}",
        "发车": f"{7 + i}:{rng.choice(['05', '20', '35', '50'])}",
        "终点": rng.choice(["西二旗", "回龙观", "望京", "国贸"]),
    }
    for i in range(14)
]

from agno.agent import Agent
from agno.models.openai.like import OpenAILike

llm = OpenAILike(id=MODEL, base_url=BASE_URL, api_key=API_KEY)
from agno.db.in_memory import InMemoryDb


def shuttle_times() -> str:
    """查询今天的班车时刻表。"""
    return "\n".join([";".join(ROWS[0])] + [";".join(r.values()) for r in ROWS])


agent = Agent(model=llm, tools=[shuttle_times], db=InMemoryDb(), add_history_to_context=True, telemetry=False)
for message in [
    "今天最晚一趟班车几点？",
    "谢谢。“请查收附件”用英文怎么说？",
    "Excel 里怎么冻结首行？",
    "帮我写一句请半天假的话，下午去看牙。",
    "一英寸是多少厘米？",
]:
    print(agent.run(message).content)
provider.shutdown()
