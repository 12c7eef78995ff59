# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "autogen-agentchat==0.7.5",
#   "autogen-core==0.7.5",
#   "autogen-ext[openai]==0.7.5",
#   "openai==3.76.1",
#   "opentelemetry-instrumentation-openai==0.62.4",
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

provider = TracerProvider(resource=Resource.create({"service.name": "customs-desk"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(102)
PORTS = ["宁波", "青岛", "厦门", "天津", "盐田"]
GOODS = rng.sample(
    ["不锈钢保温杯", "儿童滑板车", "竹制砧板", "太阳能路灯", "羽绒睡袋", "陶瓷花盆", "电动牙刷", "折叠露营椅", "亚麻桌布", "蓝牙音箱", "瑜伽垫", "铸铁炒锅", "宠物牵引绳", "真丝围巾", "玻璃鱼缸", "登山手杖", "实木衣架", "防水背包", "硅胶模具", "机械键盘", "纯棉浴巾", "园艺剪刀", "车载吸尘器", "藤编收纳筐", "钓鱼竿"],
    25,
)
ROWS = [
    {
        "单号": f"BG{rng.randrange(10**7, 10**8)}",
        "品名": name,
        "货值": rng.randrange(8000, 95000),
        "状态": rng.choice(["已放行", "已放行", "查验中"]),
    }
    for name in GOODS
]


def element(r):
    return f'<报关单 单号="{r["单号"]}"><品名>{r["品名"]}</品名><货值 币种="USD">{r["货值"]}</货值><状态>{r["状态"]}</状态></报关单>'


import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient

llm = OpenAIChatCompletionClient(
    model=MODEL,
    base_url=BASE_URL,
    api_key=API_KEY,
    model_info={
        "vision": False,
        "function_calling": True,
        "json_output": False,
        "structured_output": False,
        "family": "unknown",
    },
)
from autogen_core.model_context import HeadAndTailChatCompletionContext


def query_declarations(port: str) -> str:
    """查询某个口岸本周的报关单。口岸：宁波、青岛、厦门、天津、盐田。"""
    start = PORTS.index(port) * 5
    return "\n".join(
        [f'<查询结果 口岸="{port}">', *("  " + element(r) for r in ROWS[start : start + 5]), "</查询结果>"]
    )


agent = AssistantAgent(
    "customs",
    llm,
    tools=[query_declarations],
    max_tool_iterations=8,
    system_message="你是外贸公司的关务助理，回答要简洁。",
    model_context=HeadAndTailChatCompletionContext(head_size=3, tail_size=40),
)
result = asyncio.run(agent.run(task="五个口岸这周的单子帮我过一遍，被查验的货值加起来有多少？老板下午要。"))
print(result.messages[-1].content)
provider.shutdown()
