# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "openai-agents==0.28.0",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-openai-agents==0.62.4",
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

provider = TracerProvider(resource=Resource.create({"service.name": "school-office"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
import agents

agents.set_trace_processors([])  # no upload to the vendor
from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
from pydantic import BaseModel


class Score(BaseModel):
    student: str
    exam_no: str
    math: int


rng = random.Random(115)
NAMES = rng.sample([a + b for a in "林何高罗梁宋唐韩" for b in ["一诺", "浩然", "欣怡", "梓涵", "俊杰"]], 26)
ROWS = [Score(student=name, exam_no=f"K{rng.randrange(10**5, 10**6)}", math=rng.randrange(48, 100)) for name in NAMES]

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

llm = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=BASE_URL, api_key=API_KEY))


@function_tool
def class_scores(class_name: str) -> list[Score]:
    """某个班的期中数学成绩。"""
    return ROWS


analyst = Agent(name="analyst", instructions="读取成绩并统计，只汇报结论。", model=llm, tools=[class_scores])
office = Agent(
    name="office",
    instructions="你是教务助手，统计类问题交给 analyse_scores。",
    model=llm,
    tools=[analyst.as_tool("analyse_scores", "统计考试成绩。")],
)
print(Runner.run_sync(office, "初二3班这次期中数学全班考得怎么样？有几个没及格？").final_output)
provider.shutdown()
