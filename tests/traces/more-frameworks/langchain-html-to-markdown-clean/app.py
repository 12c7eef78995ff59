# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "langchain==1.7.1",
#   "langchain-core==1.9.6",
#   "langgraph==1.3.6",
#   "langchain-openai==1.8.11",
#   "openai==3.76.1",
#   "markdownify==1.2.4",
#   "openinference-instrumentation-langchain==0.1.90",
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

provider = TracerProvider(resource=Resource.create({"service.name": "library-desk"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(118)
ROWS = [
    {
        "Branch": f"{a} {rng.choice(['Library', 'Books & Media', 'Reading Room'])}",
        "Weekdays": f"{rng.randrange(8, 11)}:00 to {rng.randrange(17, 21)}:00",
        "Sunday": rng.choice(["closed", "closed", "11:00 to 16:00"]),
        "Desks": rng.randrange(6, 90),
    }
    for a in ["Abbeyfield", "St Anne's", "Barrow", "Canal Side", "Dockland", "Eastcliff", "Fairlop", "Garnet Hill", "Highcross", "Ivybridge", "Juniper", "King's Acre", "Longmoor", "Marsh End", "Northgate", "Orchard", "Priory", "Quayside", "Redhouse", "Saltings", "Tanyard", "Upton"]
]

from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model=MODEL, base_url=BASE_URL, api_key=API_KEY)
import html

from bs4 import BeautifulSoup
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from markdownify import markdownify


def opening_hours_page() -> str:
    """Fetch the library service's opening hours page."""
    links = "".join(
        f'<li><a href="/{p.lower()}">{p}</a></li>'
        for p in ["Home", "Catalogue", "Events", "Children", "Archives", "Volunteering", "Accessibility", "Contact"]
    )
    rows = "".join(
        '<tr class="hours-row">'
        + "".join(f'<td class="hours-cell" data-label="{k}">{html.escape(str(v))}</td>' for k, v in r.items())
        + "</tr>\n"
        for r in ROWS
    )
    return (
        f"<html><head><style>.hours-cell {{padding: 4px}}</style><script>window.menuOpen = false;</script></head><body><nav><ul>{links}</ul></nav>"
        f"<h1>Opening hours</h1><table><thead><tr>{''.join(f'<th>{k}</th>' for k in ROWS[0])}</tr></thead><tbody>\n{rows}</tbody></table></body></html>"
    )


@wrap_tool_call
def as_markdown(request, handler):
    message = handler(request)
    page = BeautifulSoup(message.content, "html.parser")
    for tag in page(["script", "style", "nav"]):
        tag.decompose()
    return message.model_copy(update={"content": markdownify(str(page))})


agent = create_agent(llm, tools=[opening_hours_page], middleware=[as_markdown])
print(
    agent.invoke({"messages": [("user", "Give me the full list of branches that open on a Sunday.")]})["messages"][
        -1
    ].content
)
provider.shutdown()
