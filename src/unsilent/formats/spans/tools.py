"""Tool spans and plain spans as steps."""

from typing import Any

from unsilent.formats.spans import events
from unsilent.formats.spans.gaps import REDACTED, Holes, Part
from unsilent.formats.spans.messages import blocks_in
from unsilent.formats.spans.span import CHOICE_EVENT, Span, structured
from unsilent.formats.spans.wrapping import Unwrapped, traceloop_payload, unwrap
from unsilent.model import Failure, Gap, Step
from unsilent.protocols.values import as_dict, as_id, as_list, as_str, as_text, dig, first

_ADK_RESULT = "gcp.vertex.agent.tool_response"
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "input.value",
    "traceloop.entity.input",
    "tool_arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
)
RESULTS = (
    "gen_ai.tool.call.result",
    "output.value",
    "traceloop.entity.output",
    "tool_response",
    "gen_ai.output",
    _ADK_RESULT,
)
_INPUTS = ("input.value", "traceloop.entity.input", "gen_ai.task.input", "gen_ai.input.messages")
_OUTPUTS = ("output.value", "traceloop.entity.output", "gen_ai.task.output", "final_result", "gen_ai.output.messages")


def fill_tool_call(step: Step, holes: Holes) -> None:
    span = holes.span
    step.name = as_str(span.get("gen_ai.tool.name", "tool.name", "traceloop.entity.name")) or span.name.removeprefix(
        "execute_tool "
    )
    name, given = span.find(*_ARGUMENTS)
    step.input, call_id = _arguments(_from_event(span, "gen_ai.tool.message", "content") if given is None else given)
    step.output_path, result, output_gap = _result(holes)
    step.output = result.text
    step.call_id = (
        as_id(span.get("gen_ai.tool.call.id", "tool_call.id", "tool.call.id", "tool.id")) or result.call_id or call_id
    )
    if result.is_error and not step.failure:
        step.failure = Failure(message=result.text or "")
    if result.text is None and not (output_gap or step.failure):
        output_gap = holes.absent("output")
    step.gaps = tuple(filter(None, (holes.in_values("input", {name: given}), output_gap)))


def fill_plain_span(step: Step, holes: Holes) -> None:
    _, step.input, input_gap = _plain_value(holes, "input", _INPUTS)
    step.output_path, step.output, output_gap = _plain_value(holes, "output", _OUTPUTS)
    step.gaps = tuple(filter(None, (input_gap, output_gap)))


def _plain_value(holes: Holes, part: Part, names: tuple[str, ...]) -> tuple[str, str | None, Gap | None]:
    name, value = holes.span.find(*names)
    text = None if value == REDACTED else traceloop_payload(value, f"{part}s", part)
    return name, text, holes.in_values(part, {name: value})


def _result(holes: Holes) -> tuple[str, Unwrapped, Gap | None]:
    """From the first attribute that has it whole, else from the first that has it at all."""
    attempts: list[tuple[str, Unwrapped, Gap | None]] = []
    for name in RESULTS:
        value = holes.span.get(name)
        if value is None or (name == _ADK_RESULT and value == "{}"):  # what ADK writes with content switched off
            continue
        result = unwrap(None if value == REDACTED else _out_of_adk_object(value) if name == _ADK_RESULT else value)
        attempts.append((name, result, holes.in_values("output", {name: value}, result.broken)))
        if attempts[-1][2] is None:
            return attempts[-1]
    if attempts:
        return attempts[0]
    logged = _from_event(holes.span, CHOICE_EVENT, "message")
    return (
        "" if logged is None else CHOICE_EVENT,
        unwrap(blocks_in(logged)),
        holes.in_values("output", {CHOICE_EVENT: logged}),
    )


def _out_of_adk_object(value: Any) -> Any:
    fields = as_dict(structured(value)) if as_str(value).startswith('{"result"') else {}
    return fields["result"] if len(fields) == 1 else value


def _from_event(span: Span, name: str, field: str) -> Any:
    return next((events.fields(event).get(field) for event in span.events if event.name == name), None)


def _arguments(given: Any) -> tuple[str | None, str | None]:
    """The arguments alone, and the call's id where their wrapper has it."""
    if given is None or given == REDACTED:
        return None, None
    fields = as_dict(structured(given))
    if "input_str" in fields:  # OpenLLMetry on LangChain
        call_id = dig(fields, "kwargs.tool_call_id") or dig(fields, "metadata.lc_tool_call_id")
        return as_text(first(fields, "inputs", "input_str")), as_id(call_id)
    if fields.get("type") == "tool_call" and "args" in fields:
        return as_text(fields["args"]), as_id(fields.get("id"))
    if "kwargs" in fields and fields.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"}:  # a Python call
        positional, named = as_list(fields.get("args")), as_dict(fields["kwargs"])
        return as_text({"args": positional} | named if positional else named), None
    return as_text(given), None
