"""The wire log: one HTTP exchange a line."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from unsilent.formats.content import Content, EventLog, Format
from unsilent.formats.content_ids import ContentIds
from unsilent.formats.entries import Break, Entry
from unsilent.formats.times import in_order, read_time
from unsilent.formats.wire_events import http_event
from unsilent.model import Event, Step
from unsilent.protocols import Exchange, Pool, read_exchange, share_server_facts
from unsilent.protocols.streams import looks_like_stream
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, as_text, first, present
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_Read = TypeVar("_Read")
_STREAM_FIELDS = ("response_stream", "response_sse")
_OUTCOME_FIELDS = ("response", *_STREAM_FIELDS, "error")


def _recognises(content: Content) -> bool:
    """Many logs have fields named `request` and `response`. Without a URL, the bodies must be those of a known API."""
    lines = (entry.value for entry in content.entries if _is_exchange(entry.value))
    return any(
        (isinstance(line.get("url"), str) and "request" in line)
        or {"model", "messages"} <= as_dict(line.get("request")).keys()
        or read_exchange(_exchange(line, ""), Pool()).kind != "span"
        for line in lines
    )


def events_of_lines(lines: Sequence[Entry], breaks: Sequence[Break] = ()) -> EventLog:
    return EventLog(*_each_exchange(lines, breaks, _event))


def read_lines(lines: Sequence[Entry], breaks: Sequence[Break] = ()) -> tuple[list[Step], list[str]]:
    """For other logs of exchanges too, once each exchange has the fields of a line."""
    pool = Pool()
    steps, problems = _each_exchange(lines, breaks, lambda line, number, step_id: _step(line, number, step_id, pool))
    steps = in_order(steps)
    share_server_facts(steps)
    return steps, problems


def _each_exchange(
    lines: Sequence[Entry], breaks: Sequence[Break], read: Callable[[Json, int, str], _Read]
) -> tuple[list[_Read], list[str]]:
    ids = ContentIds(digits=16)
    found: list[_Read] = []
    problems = [(item.first_line, str(item)) for item in breaks]
    for entry in lines:
        expected = "an object with `request` and `response`"
        try:
            if _is_exchange(entry.value):
                found.append(read(entry.value, entry.line, ids.of(entry.value)))
                continue
        except RecursionError:
            expected = "JSON that is nested less deeply"
        problems.append((entry.line, f"line {entry.line}: expected {expected}; the line was skipped"))
    return found, [problem for _, problem in sorted(problems)]


def _is_exchange(line: Json) -> bool:
    return "request" in line or ("url" in line and any(field in line for field in _OUTCOME_FIELDS))


def _step(line: Json, number: int, step_id: str, pool: Pool) -> Step:
    step = read_exchange(_exchange(line, step_id), pool)
    step.line = number
    step.started, step.ended = read_time(line.get("started")), read_time(line.get("ended"))
    step.trace = as_id(line.get("trace"))
    step.user = as_id(line.get("user")) or step.user
    step.session = as_id(line.get("session")) or step.session
    return step


def _event(line: Json, number: int, step_id: str) -> Event:
    times = {name: read_time(line.get(name)) for name in ("started", "ended")}
    tags = present({name: as_id(line.get(name)) for name in ("user", "session")})
    fields = {"line": number, **times, "trace": as_id(line.get("trace")), "tags": tags or None}
    return http_event(_exchange(line, step_id), fields)


def _exchange(line: Json, step_id: str) -> Exchange:
    response, stream = _body(line.get("response")), first(line, *_STREAM_FIELDS)
    if stream is None and looks_like_stream(response):
        response, stream = None, response
    error = line.get("error")
    return Exchange(
        id=step_id,
        method=as_str(line.get("method")),
        url=as_str(line.get("url")),
        request=_body(line.get("request")),
        status=as_count(line.get("status")),
        response=response,
        stream=stream,
        error=as_text(as_dict(error).get("message", error)) if error else "",
    )


def _body(value: Any) -> Any:
    body = parsed(value) if isinstance(value, str) else None
    return value if body is None else body


FORMAT = Format(
    name="wire",
    expects="a wire log (JSON Lines with `request` and `response`)",
    signature=compiled(r"""["']request["']\s*:"""),
    recognises=_recognises,
    read=lambda content: read_lines(content.entries, content.breaks),
    events=lambda content: events_of_lines(content.entries, content.breaks),
)
