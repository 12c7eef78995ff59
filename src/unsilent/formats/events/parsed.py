"""A step that was read from a format which has no events of its own, kept as it was read."""

import msgspec

from unsilent.model import Event, Gap, Step
from unsilent.protocols.values import present
from unsilent.text.jsontext import dumps, loads

KIND = "parsed"
_UNREADABLE = Gap(part="input", reason="the stored step cannot be read", remedy="import its file again")


def parsed_event(step: Step) -> Event:
    fields = msgspec.to_builtins(step)
    head = {name: fields.pop(name) for name in ("id", "parent", "trace", "started", "ended", "line")}
    return Event({"kind": KIND, **present(head)}, {"step": dumps(fields).encode("utf-8", "backslashreplace")})


def parsed_step(event: Event) -> Step:
    try:
        return msgspec.convert(event.head | loads(event.bodies.get("step", b"")), Step)
    except (ValueError, TypeError, msgspec.ValidationError):
        return Step(id=event.head["id"], kind="span", gaps=(_UNREADABLE,))
