"""Real recordings: the spans of a run must tell the same story as its wire log."""

import json
from pathlib import Path

import pytest

from unsilent.formats import read_recording

TRACES = Path(__file__).parents[1] / "traces"


def cases(folder, holding):
    return pytest.mark.parametrize(
        "case", sorted(p.parent for p in TRACES.glob(f"{folder}/*/{holding}")), ids=lambda p: p.name
    )


def steps(path, kind):
    recording = read_recording(str(path), path.read_bytes())
    assert recording.problems == ()
    return [step for step in recording.steps if step.kind == kind]


def gist(messages):
    """Frameworks join neighbouring messages and write arguments again after the span is made."""
    texts = "\n".join(message.text for message in messages if message.text)
    calls = [(call.id, call.name, json.loads(call.arguments)) for message in messages for call in message.tool_calls]
    return texts, calls, [message.call_id for message in messages if message.role == "tool"]


@cases("frameworks", "otlp.json.gz")
def test_spans_agree_with_the_wire(case):
    spans, exchanges = steps(case / "otlp.json.gz", "model"), steps(case / "wire.jsonl.gz", "model")
    for span, exchange in zip(spans, exchanges, strict=True):
        if not span.has_gap("input"):
            assert gist(span.request.messages) == gist(exchange.request.messages)
        if not span.has_gap("output"):
            assert (span.reply.message, span.reply.usage) == (exchange.reply.message, exchange.reply.usage)
            assert span.reply.stop in (exchange.reply.stop, "unknown")


@cases("frameworks", "otlp.json.gz")
def test_only_incomplete_telemetry_has_gaps_in_its_data(case):
    path, truth = case / "otlp.json.gz", json.loads((case / "truth.json").read_text(encoding="utf-8"))
    gaps = [step.has_gap("input") for step in steps(path, "model")] + [bool(step.gaps) for step in steps(path, "tool")]
    assert any(gaps) == truth["telemetry_incomplete"]


@pytest.mark.parametrize(
    "name",
    ["langchain-trim-messages", "langchain-summarization", "openai-agents-session-limit", "pydantic-ai-pagination"],
)
def test_tool_outputs_are_what_the_model_was_sent(name):
    case = TRACES / "frameworks" / f"{name}-clean"
    last = steps(case / "wire.jsonl.gz", "model")[-1].request
    sent = [message.text for message in last.messages if message.role == "tool"]
    assert [step.output for step in steps(case / "otlp.json.gz", "tool")] == sent


@cases("servers", "wire.jsonl.gz")
def test_real_servers(case):
    truth = json.loads((case / "truth.json").read_text(encoding="utf-8"))
    last = steps(case / "wire.jsonl.gz", "model")[-1]
    assert last.endpoint.server == truth["server"].split()[0]
    if last.failure:
        assert last.failure.prompt_tokens == truth["sent_tokens"]
    else:
        assert last.reply.raw_stop == truth["finish"]
        assert last.reply.usage.input == (truth["evaluated_tokens"] if truth["usage_on_wire"] else None)
