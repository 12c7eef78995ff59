"""From a file's bytes to its steps."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from unsilent.formats.content import Content, EventLog, Format
from unsilent.formats.events.parsed import parsed_event
from unsilent.formats.gunzip import gunzip, is_gzip
from unsilent.formats.otlp import read_bodies
from unsilent.formats.otlp_events import otlp_events
from unsilent.formats.otlp_protobuf import protobuf_in
from unsilent.model import Recording, UnreadableInput
from unsilent.text.decoding import decode
from unsilent.text.phrasing import head, listed

_SIGNATURE_CHARS = 2000


class UnknownFormat(UnreadableInput):
    """Not a trace, as opposed to a trace that is broken."""


def read_recording(source: str, data: bytes) -> Recording:
    """Raises `UnreadableInput`, whose text does not repeat `source`."""
    data, damage = gunzip(data) if is_gzip(data) else (data, None)
    if not damage and (body := protobuf_in(data)):
        return Recording(source=source, format="otlp", steps=tuple(read_bodies([(body, None)])))
    with _recognised(data, damage) as (found, content):
        steps, problems = found.read(content)
    return Recording(
        source=source, format=found.name, steps=tuple(steps), problems=(*problems, *([damage] if damage else []))
    )


def read_event_log(data: bytes) -> EventLog:
    """The same file as events, for the store."""
    data, damage = gunzip(data) if is_gzip(data) else (data, None)
    if not damage and (body := protobuf_in(data)):
        log = EventLog()
        log.events = otlp_events(body, left_out=log.left_out)
        return log
    with _recognised(data, damage) as (found, content):
        if found.events:
            log = found.events(content)
        else:
            steps, problems = found.read(content)
            log = EventLog([parsed_event(step) for step in steps], problems)
    log.problems += [damage] if damage else []
    return log


@contextmanager
def _recognised(data: bytes, damage: str | None) -> Iterator[tuple[Format, Content]]:
    content = Content(decode(data))
    try:
        found = next((candidate for candidate in _formats() if candidate.recognises(content)), None)
        if found is None:
            raise _why_unreadable(content, damage)
        yield found, content
    except RecursionError:
        raise UnreadableInput("a value is nested too deeply; expected fewer than a few hundred levels") from None


@cache
def _formats() -> list[Format]:
    package = import_module(__package__)
    modules = (import_module(f"{__package__}.{module.name}") for module in pkgutil.iter_modules(package.__path__))
    found: list[Format] = [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
    first = ("unsilent.formats.blackbox", "unsilent.formats.otlp", "unsilent.formats.wire")
    return sorted(found, key=lambda known: (known.read.__module__ not in first, known.is_generic))


def _why_unreadable(content: Content, damage: str | None) -> UnreadableInput:
    start = content.text[:_SIGNATURE_CHARS]
    if content.starts_as_json and content.breaks and any(known.signature.search(start) for known in _formats()):
        return UnreadableInput(content.breaks[0].error + (f" ({damage.partition(';')[0]})" if damage else ""))
    if damage and len(start) < _SIGNATURE_CHARS:
        return UnreadableInput(damage.partition(";")[0])
    expected = "expected " + listed([known.expects for known in _formats()], "or")
    if not content.text.strip():
        return UnknownFormat(f"the file is empty; {expected}")
    if content.entries:
        entry = content.entries[0]
        keys = f"the keys {head(', '.join(map(repr, entry.value)), 60)}" if entry.value else "no keys"
        return UnknownFormat(f"line {entry.line}: not a known trace format (an object with {keys}); {expected}")
    if content.starts_as_json and content.breaks:
        return UnknownFormat(f"{content.breaks[0].error}; not a known trace format; {expected}")
    return UnknownFormat(f"line 1, column 1: not a known trace format; {expected}")
