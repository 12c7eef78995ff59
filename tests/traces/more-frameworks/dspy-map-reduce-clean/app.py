# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "dspy==3.5.1",
#   "openinference-instrumentation-dspy==0.1.48",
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

provider = TracerProvider(resource=Resource.create({"service.name": "review-digest"}))
if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
from openinference.instrumentation.dspy import DSPyInstrumentor

DSPyInstrumentor().instrument(tracer_provider=provider)

# Made-up data.
rng = random.Random(113)
ROWS = [
    {"text": f"{a}, {b}."}
    for a, b in rng.sample(
        [
            (a, b)
            for a in [
                "Boils fast",
                "Looks smart on the counter",
                "Good value",
                "Arrived a day early",
                "Pours neatly",
                "Quieter than my old one",
                "Easy to descale",
            ]
            for b in [
                "but the lid sticks",
                "though the cord is short",
                "but the handle gets hot",
                "and I would buy it again",
                "but the gauge is hard to read",
                "though it beeps too loudly",
            ]
        ],
        36,
    )
]

import dspy

dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)
dspy.configure(
    lm=dspy.LM("openai/" + MODEL, api_base=BASE_URL, api_key=API_KEY, model_type="chat", cache=False),
    adapter=dspy.ChatAdapter(),
)


class Digest(dspy.Module):
    def __init__(self):
        self.read = dspy.Predict("question, reviews: list[str] -> findings")
        self.merge = dspy.Predict("question, findings: list[str] -> answer")

    def forward(self, question, reviews):
        findings = [
            self.read(question=question, reviews=reviews[i : i + 12]).findings for i in range(0, len(reviews), 12)
        ]
        return self.merge(question=question, findings=findings)


print(
    Digest()(
        question="Go through every review of the kettle and tell me what people complain about overall.",
        reviews=[r["text"] for r in ROWS],
    ).answer
)
provider.shutdown()
