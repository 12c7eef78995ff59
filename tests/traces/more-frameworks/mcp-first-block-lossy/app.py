# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "mcp==2.4.1",
#   "openai==3.76.1",
#   "openinference-instrumentation-openai==0.1.81",
#   "openinference-instrumentation==0.1.86",
#   "opentelemetry-sdk==1.45.1",
#   "opentelemetry-exporter-otlp-json-http==0.66b1",
# ]
# ///
import json
import os

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Tracing: spans go to OTEL_EXPORTER_OTLP_ENDPOINT when it is set.
from opentelemetry import trace
from opentelemetry.exporter.otlp.json.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider(resource=Resource.create({"service.name": "venue-helper"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=provider)
from openinference.instrumentation import OITracer, TraceConfig

tracer = OITracer(provider.get_tracer(__name__), TraceConfig())

# Made-up data.
ROWS = [
    {"text": t}
    for t in [
        "Confirm the head count with the caterer",
        "Collect the spare keys from the lodge",
        "Print the seating plan",
        "Pay the balance to the florist",
        "Test the hearing loop in the main hall",
        "Send the parking map to the coach firm",
        "Label the nut-free desserts",
        "Charge the radio microphones",
        "Renew the late licence with the council",
        "Hire two patio heaters",
        "Move the piano off the stage",
        "Brief the cloakroom volunteers",
        "Buy batteries for the table lanterns",
    ]
]

import asyncio

from mcp import Client
from mcp.server import MCPServer
from openai import OpenAI

server = MCPServer("tasks")


@server.tool()
@tracer.tool
def open_tasks(project: str) -> list[str]:
    """Return the unfinished tasks of a project."""
    return [r["text"] for r in ROWS]


async def main():
    llm = OpenAI(base_url=BASE_URL, api_key=API_KEY)
    messages = [{"role": "user", "content": "What's left to do before the gala on Saturday?"}]
    async with Client(server) as client:
        tools = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.input_schema},
            }
            for t in (await client.list_tools()).tools
        ]
        while (
            reply := llm.chat.completions.create(model=MODEL, messages=messages, tools=tools).choices[0].message
        ).tool_calls:
            messages.append(reply.model_dump(exclude_none=True))
            for call in reply.tool_calls:
                result = await client.call_tool(call.function.name, json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result.content[0].text})
    print(reply.content)


with trace.get_tracer(__name__).start_as_current_span("chat turn"):
    asyncio.run(main())
provider.shutdown()
