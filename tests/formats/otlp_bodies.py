"""Builders for OTLP/JSON."""

import json

from unsilent.formats import read_recording

TRACE = "5b8efff798038103d269b633813fc60c"
LLM = {"openinference.span.kind": "LLM"}
TOOL = {"openinference.span.kind": "TOOL", "tool.name": "rows"}
CHAT = {"gen_ai.operation.name": "chat"}


def value(plain):
    if isinstance(plain, dict):
        return {"kvlistValue": {"values": pairs(plain)}}
    if isinstance(plain, list):
        return {"arrayValue": {"values": [value(item) for item in plain]}}
    kind = {bool: "boolValue", int: "intValue", float: "doubleValue", str: "stringValue"}[type(plain)]
    return {kind: str(plain) if kind == "intValue" else plain}


def pairs(attributes):
    return [{"key": key, "value": value(plain)} for key, plain in attributes.items()]


def span_id(number):
    return f"{number:016x}"


def span(number, attributes, parent=0, **fields):
    return {
        "traceId": TRACE,
        "spanId": span_id(number),
        "parentSpanId": span_id(parent),
        "name": f"span {number}",
        "startTimeUnixNano": str(number * 10**9),
        "endTimeUnixNano": str(100 * 10**9),
        "attributes": pairs(attributes),
        **fields,
    }


def traces(*spans, scope="scope"):
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": list(spans)}]}]}


def logs(number, *records):
    stamped = [{"traceId": TRACE, "spanId": span_id(number), **record} for record in records]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": stamped}]}]}


def read_bodies(*bodies):
    return read_recording("file", "".join(json.dumps(body) + "\n" for body in bodies).encode())


def steps_of(*spans, scope="scope"):
    return read_bodies(traces(*spans, scope=scope)).steps


def step_of(attributes, **fields):
    (step,) = steps_of(span(1, attributes, **fields))
    return step


def flat(side, *messages, start=0):
    """OpenInference's attributes for `(role, text)` pairs."""
    return {
        f"llm.{side}_messages.{number}.message.{field}": text
        for number, message in enumerate(messages, start)
        for field, text in zip(("role", "content"), message, strict=True)
    }


def parts(role, text):
    """A GenAI list of one message."""
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]
