"""A span out of its envelope, with plain values for attributes."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from unsilent.protocols.values import Json, first
from unsilent.text.jsontext import parsed

DETAILS_EVENT = "gen_ai.client.inference.operation.details"
CHOICE_EVENT = "gen_ai.choice"


class Event(Struct, frozen=True, kw_only=True):
    """A span event or a log record."""

    name: str
    attributes: Json = {}
    body: Any = None
    time: float | None = None


class Span(Struct, kw_only=True, eq=False):
    trace: str | None = None
    id: str
    parent: str | None = None
    name: str = ""
    started: float | None = None
    ended: float | None = None
    attributes: Json = {}
    events: list[Event] = []
    dropped_attributes: int = 0
    dropped_events: int = 0
    error: str | None = None
    """The status message, if the status is an error."""
    resource: Json = {}
    library: str = ""
    line: int | None = None

    def find(self, *names: str) -> tuple[str, Any]:
        """The first of these attributes that is set, with its name."""
        for name in names:
            if (value := self.attributes.get(name)) is not None:
                return name, value
        return "", None

    def get(self, *names: str) -> Any:
        return first(self.attributes, *names)

    def structured(self, *names: str) -> Any:
        return structured(self.get(*names))

    def under(self, prefix: str) -> Json:
        """The attributes whose names start with it. A span may have hundreds, and most prefixes match none."""
        if prefix not in "\n".join(self.attributes):
            return {}
        return {name: value for name, value in self.attributes.items() if name.startswith(prefix)}

    def indexed(self, prefix: str) -> dict[int, Json]:
        return indexed(self.under(prefix), prefix)

    def from_events(self, events: list[Event]) -> "list[Span]":
        """Stand-ins for this span, of which only log events were recorded: one for each model call among them."""
        calls: list[list[Event]] = []
        for event in events:
            answered = not calls or calls[-1][-1].name in (CHOICE_EVENT, DETAILS_EVENT)
            if not calls or (answered and event.name != CHOICE_EVENT):
                calls.append([])
            calls[-1].append(event)
        return [
            replace(
                self,
                id=f"{self.id}-{index + 1}" if index and self.id else self.id,
                name=call[-1].name,
                started=call[0].time,
                ended=call[-1].time,
                events=call,
            )
            for index, call in enumerate(calls)
        ]


def structured(value: Any) -> Any:
    """Attributes cannot nest in most SDKs, so objects and lists are usually written as JSON text."""
    return parsed(value) if isinstance(value, str) else value


def strings_in(value: Any) -> Iterator[str]:
    """At any depth: the SDK's length limit also holds inside lists and maps."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict) or (isinstance(value, list) and value and not isinstance(value[0], float)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def indexed(attributes: Json, prefix: str) -> dict[int, Json]:
    """From `prefix.N.rest` attributes to `{N: {rest: value}}`, in order of N."""
    groups: dict[int, Json] = {}
    start = prefix + "."
    for name, value in attributes.items():
        if name.startswith(start):
            number, _, rest = name[len(start) :].partition(".")
            if number.isdecimal() and len(number) < 10:
                groups.setdefault(int(number), {})[rest] = value
    return dict(sorted(groups.items()))
