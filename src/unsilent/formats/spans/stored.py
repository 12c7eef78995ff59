"""Spans and log records as events for the store, and back.

Attributes go in the body `details`. Each long string among them is a body of its own, so that a message which
thirty spans repeat is stored once. Such a body is named after its key, which is how redaction knows a secret field.
"""

import json
from hashlib import blake2b
from typing import Any

from msgspec import structs

from unsilent import model
from unsilent.formats.spans.span import Event, Span
from unsilent.formats.spans.steps import tags_of
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, dicts, present
from unsilent.text.jsontext import loads

_LONG = 256
_DETAILS, _RESOURCE = "details", "resource"
_Path = list[str | int]


def packed_span(span: Span) -> model.Event:
    bodies = _bodies(span, {"attributes": span.attributes, "events": [structs.asdict(event) for event in span.events]})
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
    return model.Event(present(head | common), _bodies(owner, {"attributes": record.attributes, "body": record.body}))


def unpacked_span(event: model.Event) -> Span:
    head, details = event.head, _details(event)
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
    head = event.head
    return _origin(event, as_str(head.get("parent"))), _record(head.get("name"), head.get("started"), _details(event))


def common_fields(span: Span) -> Json:
    tags = present(tags_of(span))
    return {"trace": span.trace, "library": span.library or None, "line": span.line, "tags": tags or None}


def digest(*content: object) -> str:
    return blake2b(ascii(content).encode(), digest_size=12).hexdigest()


def _bodies(span: Span, details: Json) -> dict[str, bytes]:
    """A long attribute of the span itself leaves null behind. `moved` gives the place of every other long string."""
    bodies = {_DETAILS: b"", _RESOURCE: _encoded(span.resource)}
    moved: dict[str, _Path] = {}

    def shortened(value: Any, path: _Path) -> Any:
        if isinstance(value, dict):
            return {
                key: item if type(item) is str and len(item) < _LONG else shortened(item, [*path, key])
                for key, item in value.items()
            }
        if isinstance(value, list) and value and not isinstance(value[0], float):
            return [shortened(item, [*path, index]) for index, item in enumerate(value)]
        if not isinstance(value, str) or len(value) < _LONG:
            return value
        name = next(part for part in reversed(path) if isinstance(part, str))
        if path != ["attributes", name] or name in bodies:
            name = f"{len(bodies)}.{name}"
            while name in bodies:
                name = f"0{name}"
            moved[name] = path
        bodies[name] = value.encode("utf-8", "surrogatepass")
        return None

    bodies[_DETAILS] = _encoded(shortened(details, []) | {"moved": moved})
    return bodies


def _details(event: model.Event) -> Json:
    details = _decoded(event, _DETAILS)
    moved = as_dict(details.get("moved"))
    for name, body in event.bodies.items():
        if name not in (_DETAILS, _RESOURCE):
            try:
                *parents, last = moved.get(name) or ("attributes", name)
                holder: Any = details
                for part in parents:
                    holder = holder[part]
                holder[last] = _text(body)
            except (LookupError, TypeError):
                details["attributes"] = as_dict(details.get("attributes")) | {name: _text(body)}
    return details


def _origin(event: model.Event, id: str) -> Span:
    return Span(
        trace=as_id(event.head.get("trace")),
        id=id,
        resource=_decoded(event, _RESOURCE),
        library=as_str(event.head.get("library")),
        line=as_count(event.head.get("line")),
    )


def _record(name: Any, time: Any, details: Json) -> Event:
    attributes = as_dict(details.get("attributes"))
    return Event(name=as_str(name), attributes=attributes, body=details.get("body"), time=_time(time))


def _time(value: Any) -> float | None:
    return value if type(value) in (int, float) else None


def _encoded(value: Json) -> bytes:
    """The standard encoder keeps NaN, and the error handler writes a lone surrogate as JSON does."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def _decoded(event: model.Event, name: str) -> Json:
    try:
        return as_dict(loads(event.bodies.get(name, b"{}")))
    except ValueError:
        return {}


def _text(body: bytes) -> str:
    try:
        return body.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return body.decode("utf-8", "replace")
