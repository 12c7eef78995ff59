"""A step's start, end and updates as one event."""

from collections.abc import Iterable

from unsilent.model import Event
from unsilent.protocols.values import as_dict, as_list, as_str


def merged(events: Iterable[Event]) -> list[Event]:
    steps: dict[str, Event] = {}
    for event in events:
        name, kind = as_str(event.head.get("id")), as_str(event.head.get("kind"))
        if name and kind:
            earlier = steps.get(name)
            steps[name] = _joined(earlier, event) if earlier else event
    return list(steps.values())


def _joined(earlier: Event, later: Event) -> Event:
    head = {**earlier.head, **later.head}
    if "tags" in head:
        head["tags"] = {**as_dict(earlier.head.get("tags")), **as_dict(later.head.get("tags"))}
    for field in ("gaps", "limits"):
        if field in head:
            before = as_list(earlier.head.get(field))
            head[field] = before + [item for item in as_list(later.head.get(field)) if item not in before]
    return Event(head, {**earlier.bodies, **later.bodies})
