"""The older GenAI convention: one event a message, on the span or in the logs."""

from unsilent.formats.spans.accounts import Account
from unsilent.formats.spans.messages import blocks_in, read_loose_message
from unsilent.formats.spans.span import CHOICE_EVENT, DETAILS_EVENT, Event, Span, structured
from unsilent.protocols.pool import Pool
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, dicts

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
_CARRY_ATTRIBUTES = (DETAILS_EVENT, "gen_ai.content.prompt", "gen_ai.content.completion")


def absorb(span: Span) -> None:
    """Some events hold what could as well be attributes of the span, and some spans hold events in an attribute."""
    for event in span.events:
        if event.name in _CARRY_ATTRIBUTES:
            span.attributes = as_dict(event.body) | event.attributes | span.attributes
    inline = dicts(span.structured("events"))
    span.events = span.events + [Event(name=as_str(event.get("event.name")), body=event) for event in inline]


def read_input(span: Span, pool: Pool) -> Account | None:
    events = [event for event in span.events if event.name in _ROLES]
    if not events:
        return None
    messages = [_message(fields(event), _ROLES[event.name]) for event in events]
    return Account(
        placed=pool.messages(messages, "events", read_loose_message), values=_values(events), from_events=True
    )


def read_output(span: Span, pool: Pool) -> Account | None:
    event = next(
        (event for event in span.events if event.name == CHOICE_EVENT and not as_count(fields(event).get("index"))),
        None,
    )
    if event is None:
        return None
    choice = fields(event)
    raw = choice.get("message")
    message = inner if isinstance(inner := structured(raw), dict) and _is_message(inner, raw) else {"content": raw}
    return Account(
        placed=read_loose_message(_message(choice | message, "assistant"), CHOICE_EVENT),
        values=_values([event]),
        stop=as_id(choice.get("finish_reason")),
    )


def fields(event: Event) -> Json:
    """Log records keep them in the body. Span events have no body, and use attributes."""
    body = structured(event.attributes.get("gen_ai.event.content") if event.body is None else event.body)
    return body if isinstance(body, dict) else event.attributes


def _is_message(value: Json, raw: object) -> bool:
    """As opposed to an answer that happens to be JSON."""
    return not isinstance(raw, str) or "role" in value


def _message(given: Json, role: str) -> Json:
    content = given.get("content")
    return given | {
        "role": given.get("role") or role,
        "content": content if role == "tool" and "toolResult" not in as_str(content)[:20] else blocks_in(content),
        "tool_calls": structured(given.get("tool_calls")),
        "tool_call_id": given.get("tool_call_id") or given.get("id"),
    }


def _values(events: list[Event]) -> Json:
    return {
        f"events[{index}].{name}": value
        for index, event in enumerate(events)
        for name, value in event.attributes.items()
    }
