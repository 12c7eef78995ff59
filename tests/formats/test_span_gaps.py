import json

import pytest
from formats.otlp_bodies import CHAT, LLM, TOOL, flat, parts, span, step_of, steps_of

ANSWER = flat("output", ("assistant", "Done"))
PAGES = [json.dumps([{"id": f"{page}-{row}"} for row in range(400)]) for page in "ab"]
LENGTH = "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"


def parts_with_gaps(steps):
    return [[gap.part for gap in step.gaps] for step in steps]


def tools(*results):
    return [span(number, TOOL | {"output.value": text}) for number, text in enumerate(results, 1)]


def test_oldest_attributes_dropped():
    step = step_of(
        flat("input", ("user", "Hi"), start=36) | ANSWER | {"llm.model_name": "m"}, droppedAttributesCount=72
    )
    (gap,) = step.gaps
    assert (step.kind, gap.part) == ("model", "input")
    assert gap.reason == "OpenTelemetry dropped 72 attributes over the limit for one span"
    assert gap.remedy == "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default), for example to 10000"


def test_newest_attributes_dropped_while_the_body_survives():
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text} for text in "ab"]})
    step = step_of(LLM | {"input.value": body} | flat("input", ("user", "a")) | ANSWER, droppedAttributesCount=5)
    assert [message.text for message in step.request.messages] == ["a", "b"]
    assert parts_with_gaps([step]) == [["output"]]


def test_numbers_missing_without_a_dropped_count():
    assert parts_with_gaps([step_of(LLM | flat("input", ("user", "Hi"), start=3) | ANSWER)]) == [["input"]]


def test_different_values_at_one_longest_length():
    steps = steps_of(*tools(PAGES[0][:2000], PAGES[1][:2000], PAGES[0][:1999]))
    assert parts_with_gaps(steps) == [["output"], ["output"], []]
    assert steps[0].gaps[0].reason == "OpenTelemetry cut attribute values at 2,000 characters"
    assert LENGTH in steps[0].gaps[0].remedy


@pytest.mark.parametrize(
    "results",
    [
        (PAGES[0][:2000], PAGES[0][:2000]),
        (PAGES[0][:2000], PAGES[1][:2000], "x" * 2001),
        ("a" * 1873, "b" * 1873),
        (json.dumps(["a" * 1996]), json.dumps(["b" * 1996])),
    ],
    ids=["one value twice", "something is longer", "equal by chance", "whole JSON"],
)
def test_a_programs_own_cut_is_no_gap(results):
    assert parts_with_gaps(steps_of(*tools(*results))) == [[]] * len(results)


def test_broken_json_of_the_instrumentation_proves_the_limit_for_other_traces():
    cut = json.dumps(parts("user", PAGES[0]))[:777]
    model = span(2, CHAT | {"gen_ai.input.messages": cut} | ANSWER, traceId="bb")
    steps = steps_of(*tools(PAGES[0][:777]), model)
    assert (parts_with_gaps(steps), steps[1].request.messages) == ([["output"], ["input"]], ())


def test_cut_dump_beside_whole_messages_is_no_gap():
    cut = json.dumps({"model": "m", "messages": [{"role": "user", "content": "x" * 90}]})[:100]
    assert step_of(LLM | {"input.value": cut} | flat("input", ("user", "x" * 90)) | ANSWER).gaps == ()


def test_limit_inside_structured_attributes():
    messages = [*parts("user", PAGES[0][:1000]), *parts("user", PAGES[1][:1000])]
    assert parts_with_gaps([step_of(CHAT | {"gen_ai.input.messages": messages} | ANSWER)]) == [["input"]]


def test_cut_wrapper():
    (gap,) = step_of(TOOL | {"output.value": '{"type": "tool", "data": {"content": "ab'}).gaps
    assert gap.reason == "the JSON that the instrumentation wrote in output.value is cut off"


def test_message_whose_content_was_left_out():
    messages = [*parts("system", "S"), {"role": "user", "parts": []}]
    (gap,) = step_of(CHAT | {"gen_ai.input.messages": json.dumps(messages)} | ANSWER).gaps
    assert (gap.part, gap.reason) == ("input", "the instrumentation left out a message's content")


@pytest.mark.parametrize(
    ("attributes", "scope", "setting"),
    [
        (CHAT, "opentelemetry.instrumentation.genai.openai", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="),
        ({"llm.request.type": "chat"}, "", "TRACELOOP_TRACE_CONTENT=true"),
        (LLM | {"input.value": "__REDACTED__", "output.value": "__REDACTED__"}, "", "OPENINFERENCE_HIDE_"),
        (
            CHAT | {"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "text"}]}]'},
            "pydantic-ai",
            "include_content=True",
        ),
        ({"gcp.vertex.agent.llm_request": "{}"}, "", "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true"),
    ],
)
def test_content_not_captured(attributes, scope, setting):
    (step,) = steps_of(span(1, attributes), scope=scope)
    assert [(gap.part, setting in gap.remedy) for gap in step.gaps] == [("input", True), ("output", True)]
    assert [message.text for message in step.request.messages if message.text] == []


def test_redacted_result_is_not_a_result():
    step = step_of(TOOL | {"output.value": "__REDACTED__"})
    assert (step.output, parts_with_gaps([step])) == (None, [["output"]])
