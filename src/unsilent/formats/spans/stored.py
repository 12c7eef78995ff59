"""Spans and log records as events for the store, and back."""

from hashlib import blake2b
from typing import Any

from msgspec import structs

from unsilent import model
from unsilent.formats.spans.span import Event, Span
from unsilent.formats.spans.steps import tags_of
from unsilent.formats.spans.stored_details import RESOURCE, bodies_of, decoded, details_of
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, dicts, present


def packed_span(span: Span) -> model.Event:
    bodies = bodies_of(span.attributes, span.resource, events=[structs.asdict(event) for event in span.events])
    head = {
        "kind": "span",
        "id": span.id or digest(span.name, span.started, span.ended, span.parent, bodies),
        "anonymous": not span.id or None,
        "parent": span.parent,
        "name": span.name,
        "started": span.started,
        "ended": span.ended,
        "error": None if span.error is None else {"message": span.error},
        "dropped_attributes": span.dropped_attributes or None,
        "dropped_events": span.dropped_events or None,
    }
    return model.Event(present(head | common_fields(span)), bodies)


def packed_log(owner: Span, record: Event, id: str) -> model.Event:
    """`owner` stands for the span that the record was written in."""
    head = {"kind": "span-log", "id": id, "parent": owner.id or None, "name": record.name, "started": record.time}
    common = common_fields(structs.replace(owner, attributes=record.attributes))
    return model.Event(present(head | common), bodies_of(record.attributes, owner.resource, body=record.body))


def unpacked_span(event: model.Event) -> Span:
    head, details = event.head, details_of(event.bodies)
    return structs.replace(
        _origin(event, "" if head.get("anonymous") else as_str(head.get("id"))),
        parent=as_id(head.get("parent")),
        name=as_str(head.get("name")),
        started=_time(head.get("started")),
        ended=_time(head.get("ended")),
        attributes=as_dict(details.get("attributes")),
        events=[_record(item.get("name"), item.get("time"), item) for item in dicts(details.get("events"))],
        dropped_attributes=as_count(head.get("dropped_attributes")) or 0,
        dropped_events=as_count(head.get("dropped_events")) or 0,
        error=as_str(as_dict(head["error"]).get("message")) if "error" in head else None,
    )


def unpacked_log(event: model.Event) -> tuple[Span, Event]:
    head, details = event.head, details_of(event.bodies)
    return _origin(event, as_str(head.get("parent"))), _record(head.get("name"), head.get("started"), details)


def common_fields(span: Span) -> Json:
    tags = present(tags_of(span))
    return {"trace": span.trace, "library": span.library or None, "line": span.line, "tags": tags or None}


def digest(*content: object) -> str:
    return blake2b(ascii(content).encode(), digest_size=12).hexdigest()


def _origin(event: model.Event, id: str) -> Span:
    return Span(
        trace=as_id(event.head.get("trace")),
        id=id,
        resource=decoded(event.bodies.get(RESOURCE)),
        library=as_str(event.head.get("library")),
        line=as_count(event.head.get("line")),
    )


def _record(name: Any, time: Any, details: Json) -> Event:
    attributes = as_dict(details.get("attributes"))
    return Event(name=as_str(name), attributes=attributes, body=details.get("body"), time=_time(time))


def _time(value: Any) -> float | None:
    return value if type(value) in (int, float) else None
