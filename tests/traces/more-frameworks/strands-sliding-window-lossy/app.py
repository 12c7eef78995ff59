# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "strands-agents[openai]==1.70.0",
#   "openai==3.76.1",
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

provider = TracerProvider(resource=Resource.create({"service.name": "property-repairs"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

# Made-up data.
rng = random.Random(104)
FAULTS = rng.sample(
    ["厨房下水道返味", "阳台推拉门卡住", "卫生间顶部渗水", "门禁对讲没声音", "客厅暖气不热", "入户门锁松动", "主卧窗户漏风", "燃气表读数异常", "马桶水箱一直响", "过道感应灯不亮", "空调外机支架生锈", "书房墙皮脱落", "热水器打不着火", "电闸频繁跳闸", "地漏排水很慢", "纱窗破了个洞", "次卧地板起鼓", "水龙头关不严"],
    18,
)
ROWS = [
    {"工单": f"WX{rng.randrange(10**5, 10**6)}", "楼栋": 1 + i // 6, "问题": fault, "已等天数": rng.randrange(1, 15)}
    for i, fault in enumerate(FAULTS)
]

from strands import Agent, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.models.openai import OpenAIModel

llm = OpenAIModel(model_id=MODEL, client_args={"base_url": BASE_URL, "api_key": API_KEY})


@tool
def open_repairs(building: int) -> str:
    """查某栋楼未完成的报修工单，每行一条。"""
    return "\n".join(json.dumps(r, ensure_ascii=False) for r in ROWS if r["楼栋"] == building)


agent = Agent(
    model=llm,
    tools=[open_repairs],
    system_prompt="你是小区物业的值班助手。",
    callback_handler=None,
    conversation_manager=SlidingWindowConversationManager(window_size=8),
)
for question in [
    "1号楼还有报修没处理完吗",
    "2号楼呢？",
    "再看下3号楼",
    "好，把这几栋里拖了一周以上的都列给我，我挨个打电话",
]:
    result = agent(question)
print(result)
provider.shutdown()
