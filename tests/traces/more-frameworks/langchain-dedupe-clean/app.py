# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "langchain==1.7.1",
#   "langchain-core==1.9.6",
#   "langgraph==1.3.6",
#   "langchain-openai==1.8.11",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-genai-langchain==1.3b0",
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

provider = TracerProvider(resource=Resource.create({"service.name": "event-signups"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
os.environ.setdefault("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(115)
NAMES = rng.sample([a + b for a in "林黄何高罗梁宋唐" for b in ["晓东", "丽华", "建国", "文静", "志强"]], 26)
ROWS = [
    {
        "姓名": n,
        "工号": f"E{rng.randrange(10000, 99999)}",
        "场次": rng.sample(["主论坛", "圆桌", "工作坊", "晚宴"], rng.randrange(1, 4)),
    }
    for n in NAMES
]
SUBMITTED = rng.sample(ROWS + rng.choices(ROWS, k=15), 41)

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call


def signups() -> list[dict]:
    """返回年会报名表的提交记录。"""
    return SUBMITTED


@wrap_tool_call
def drop_repeats(request, handler):
    message = handler(request)
    distinct = {json.dumps(r): r for r in json.loads(message.content)}
    return message.model_copy(update={"content": json.dumps(list(distinct.values()), ensure_ascii=False)})


agent = create_agent(llm, tools=[signups], middleware=[drop_repeats])
print(agent.invoke({"messages": [("user", "年会一共多少人报名？晚宴要订几个位子？")]})["messages"][-1].content)
provider.shutdown()
