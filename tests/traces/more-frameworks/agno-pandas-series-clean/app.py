# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "agno==3.1.10",
#   "openai==3.76.1",
#   "pandas==3.1.2",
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

provider = TracerProvider(resource=Resource.create({"service.name": "class-grades"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.agno import AgnoInstrumentor

AgnoInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(110)
NAMES = rng.sample(
    [a + b for a in "赵钱孙李周吴郑王冯陈蒋沈" for b in ["子涵", "雨桐", "浩然", "思远", "欣怡", "嘉豪", "若曦", "俊杰", "诗琪"]], 83
)
ROWS = [{"姓名": n, "成绩": rng.randrange(48, 100)} for n in NAMES]

from agno.agent import Agent
from agno.models.openai.like import OpenAILike

llm = OpenAILike(id=MODEL, base_url=BASE_URL, api_key=API_KEY)
import pandas as pd


def exam_scores(course: str) -> str:
    """查询一门课的期末成绩。"""
    scores = pd.DataFrame(ROWS).set_index("姓名")["成绩"]
    return scores.to_string()


print(Agent(model=llm, tools=[exam_scores], telemetry=False).run("线性代数这次谁挂科了？我要通知他们补考。").content)
provider.shutdown()
