"""From a file's bytes to its steps."""

from collections.abc import Iterator
from contextlib import contextmanager

from unsilent.formats.choosing import FIRST, built_in, format_of, unusable_plugins
from unsilent.formats.containers import container_in
from unsilent.formats.content import Content, EventLog, Format
from unsilent.formats.events.parsed import parsed_event
from unsilent.formats.otlp import read_bodies
from unsilent.formats.otlp_protobuf import protobuf_in
from unsilent.formats.unpacking import unpacked
from unsilent.model import Recording, UnreadableInput
from unsilent.text.decoding import decode
from unsilent.text.phrasing import head
from unsilent.text.saved import unfenced

_SIGNATURE_CHARS = 2000
_EXPECTED = (
    "expected a wire log (JSON Lines with `request` and `response`), OTLP, chat messages with a reply, "
    "or another of the formats in docs/formats.md"
)


class UnknownFormat(UnreadableInput):
    """Not a trace, as opposed to a trace that is broken."""


def read_recording(source: str, data: bytes) -> Recording:
    """Raises `UnreadableInput`, whose text does not repeat `source`."""
    data, damage = _unpacked(data)
    if not damage and (body := protobuf_in(data)):
        return Recording(source=source, format="otlp", steps=tuple(read_bodies([(body, None)])))
    with _recognised(data, damage) as (found, content, earlier):
        steps, problems = found.read(content)
    return Recording(source=source, format=found.name, steps=tuple(steps), problems=(*problems, *earlier))


def read_event_log(data: bytes) -> EventLog:
    """The same file as events, for the store."""
    data, damage = _unpacked(data)
    if not damage and (body := protobuf_in(data)):
        from unsilent.formats.otlp_events import otlp_events  # slow to import, and only for the store

        log = EventLog()
        log.events = otlp_events(body, left_out=log.left_out, is_file=True)
        return log
    with _recognised(data, damage) as (found, content, earlier):
        if found.events:
            log = found.events(content)
        else:
            steps, problems = found.read(content)
            log = EventLog([parsed_event(step) for step in steps], problems)
    log.problems += earlier
    return log


def _unpacked(data: bytes) -> tuple[bytes, str | None]:
    data, damage = unpacked(data)
    if container := container_in(data):
        raise UnknownFormat(container)
    return data, damage


@contextmanager
def _recognised(data: bytes, damage: str | None) -> Iterator[tuple[Format, Content, list[str]]]:
    """The last is what went wrong before the reading began."""
    content = Content(unfenced(decode(data)))
    try:
        found, crashes = format_of(content)
        if found is None:
            raise UnreadableInput("; ".join(crashes)) if crashes else _why_unreadable(content, damage)
        yield found, content, [*crashes, *([damage] if damage else [])]
    except RecursionError:
        raise UnreadableInput("a value is nested too deeply; expected fewer than a few hundred levels") from None


def _why_unreadable(content: Content, damage: str | None) -> UnreadableInput:
    start = content.text[:_SIGNATURE_CHARS]
    alike = next((known for known in built_in() if known.signature and known.signature.search(start)), None)
    if content.starts_as_json and content.breaks and alike:
        cause = f" ({damage.partition(';')[0]})" if damage else ""
        kind = "" if alike in FIRST else f"; the file looks like {alike.expects}"
        return UnreadableInput(content.breaks[0].error + cause + kind)
    if damage and len(start) < _SIGNATURE_CHARS:
        return UnreadableInput(damage.partition(";")[0])
    expected = "; ".join([_EXPECTED, *unusable_plugins()])
    if not content.text.strip():
        return UnknownFormat(f"the file is empty; {expected}")
    if content.entries:
        entry = content.entries[0]
        keys = f"the keys {head(', '.join(map(repr, entry.value)), 60)}" if entry.value else "no keys"
        return UnknownFormat(f"line {entry.line}: not a known trace format (an object with {keys}); {expected}")
    if content.starts_as_json and content.breaks:
        return UnknownFormat(f"{content.breaks[0].error}; not a known trace format; {expected}")
    return UnknownFormat(f"line 1, column 1: not a known trace format; {expected}")
