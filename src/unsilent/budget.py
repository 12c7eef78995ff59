"""The sum behind `unsilent budget`: what a window leaves for the input, and how many records fit in that."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from unsilent.formats import UnknownFormat, read_recording
from unsilent.formats.gunzip import gunzip, is_gzip
from unsilent.ledger.reconcile import Reconciler
from unsilent.ledger.reconcile.counting import REQUEST_FRAMING, RequestCounter
from unsilent.ledger.reconcile.servers import configured_window, is_local, listed_window, measured_for_model
from unsilent.ledger.split import Collection, Record, split_records
from unsilent.model import Limit, Message, Recording, Request, Settings, UnreadableInput
from unsilent.protocols import read_request
from unsilent.text.decoding import decode
from unsilent.text.jsontext import loads, parsed
from unsilent.text.phrasing import counted
from unsilent.text.saved import unfenced
from unsilent.text.tokens import tokenizer_for
from unsilent.threads import group_into_runs

DEFAULT_MARGIN = 20
_FIELD_WRAPPING_BYTES = 4
_OPENING_CHARS = 2000
_REQUEST_START = re.compile(r'\s*\{.*"(?:messages|contents|input)"\s*:\s*\[\s*\{\s*"role"', re.DOTALL)
_COMMENTS = re.compile(r"(?:\s*//.*)+")


class Subject(Struct, frozen=True, kw_only=True):
    """What is to be sent."""

    description: str
    request: Request
    window: Limit | None = None
    local: bool = False
    has_address: bool = False
    scale: float | None = None
    """The server's tokens for each of ours, where a trace shows that."""


class RecordFit(Struct, frozen=True, kw_only=True):
    noun: str
    total: int
    fit: int
    """How many fit, taken in order."""
    first_left_out: str | None
    requests: int | None
    """How many requests would carry them all; None if some record fits in none."""


class Budget(Struct, frozen=True, kw_only=True):
    subject: str
    counted_with: str
    window: int
    window_source: str
    output_reserve: int
    output_source: str
    system_prompt: int
    tool_definitions: int
    available: int
    margin_percent: int
    margin: int
    usable: int
    input: int
    fits: bool
    """Within `usable`."""
    fits_without_margin: bool
    records: RecordFit | None


def read_subject(source: str, data: bytes, settings: Settings) -> Subject:
    """A trace's largest request, a request body, or else a file of records. Raises `UnreadableInput`."""
    with suppress(UnknownFormat):
        if _holds_exchanges(recording := read_recording(source, data)):
            return _largest_request(recording, settings)
    text = read_text(data)
    _reject_broken_request(body := _as_pasted(text))
    if request := read_request(parsed(body)):
        return Subject(description="the request", request=request, window=request.window)
    return Subject(description="the file", request=Request(messages=(Message("user", text),)))


def _holds_exchanges(recording: Recording) -> bool:
    """A lone body and a list of messages are read as traces too, but here they are the thing to be sent."""
    requests = [step.request for step in recording.steps if step.request]
    is_lone_body = recording.format == "calls" and len(requests) == 1 and not recording.steps[0].reply
    return not is_lone_body and not (requests and all(request.from_transcript for request in requests))


def _as_pasted(text: str) -> str:
    """Without a fence around it or comments above it. Lines keep their numbers."""
    text = unfenced(text)
    end = comments.end() if (comments := _COMMENTS.match(text)) else 0
    return "\n" * text.count("\n", 0, end) + text[end:]


def _reject_broken_request(text: str) -> None:
    """Counted as plain text, it would lose its output cap without a word."""
    if _REQUEST_START.match(text[:_OPENING_CHARS]):
        try:
            loads(text)
        except ValueError as error:
            if "Extra data" not in str(error):  # JSON Lines
                raise UnreadableInput(f"this looks like a request, but is not valid JSON: {error}") from None


def read_text(data: bytes) -> str:
    data, damage = gunzip(data) if is_gzip(data) else (data, None)
    text = decode(data)
    if damage:
        raise UnreadableInput(damage.partition(";")[0])
    if text.count("\0") > len(text) // 1000 + 1 or text.startswith(("%PDF-", "PK\x03\x04")):
        raise UnreadableInput("not a text file; expected a request, a trace, or records as JSON, CSV or other text")
    if not text.strip():
        raise UnreadableInput("the file is empty")
    return text


def _largest_request(recording: Recording, settings: Settings) -> Subject:
    runs = group_into_runs(recording)
    reconciler = Reconciler(runs, settings)
    calls = [(step, step.request) for run in runs for step in run.calls if step.request and step.request.messages]
    if not calls:
        raise UnreadableInput("the trace holds no model request with its messages")
    step, request = max(calls, key=lambda call: reconciler.reading(call[0]).size)
    reading = reconciler.reading(step)
    window = None if reading.window_is_hint else reading.window
    if window is None and reading.cut and reading.cut.limit:
        window = Limit(reading.cut.limit, "the count that the server reported")
    if window is None and step.failure and step.failure.window:
        window = Limit(step.failure.window, "the server's error")
    place = f"line {step.line}" if step.line else f"step {step.number}"
    damage = f"; {counted(len(recording.problems), 'damaged part')} of the file left out" if recording.problems else ""
    return Subject(
        description=f"the largest request ({place}{damage})",
        request=request,
        window=window,
        local=is_local(step),
        has_address=bool(step.endpoint.url),
        scale=reading.size / RequestCounter().request(request).likely if reading.reported else None,
    )


def with_model(subject: Subject, model: str) -> Subject:
    """What a trace shows of one model's window and tokenizer says nothing of another's."""
    if model == subject.request.model:
        return subject
    window = None if subject.request.model else subject.window
    return Subject(description=subject.description, request=replace(subject.request, model=model), window=window)


def window_of(subject: Subject, settings: Settings) -> Limit | None:
    model = subject.request.model
    measured = None if subject.has_address else measured_for_model(model, settings)
    given = subject.window or configured_window(model, settings) or measured
    return given or (None if subject.local else listed_window(model))


def plan(
    subject: Subject, window: Limit, settings: Settings, *, margin: int = DEFAULT_MARGIN, tokenizer: str | None = None
) -> Budget:
    """`margin` is the percentage of the room for input that is kept free. Raises `TokenizerUnavailable`."""
    request, scale = subject.request, None if tokenizer else subject.scale
    if scale is None:
        tokenizer = tokenizer or tokenizer_for(request.model, settings.tokenizers, local=subject.local)
    counter, factor = RequestCounter(tokenizer), scale or 1
    content = [message for message in request.messages if message.role != "system"]
    system = round(factor * counter.messages(m for m in request.messages if m.role == "system").likely)
    tools = round(factor * counter.tools(request.tools).likely)
    needed = round(factor * (counter.messages(content) + REQUEST_FRAMING).likely) if content else 0
    cap = request.output_cap if request.output_cap and request.output_cap.value >= 0 else Limit(0, "not set")
    available = window.value - cap.value - system - tools
    kept_free = max(available, 0) * margin // 100
    usable = available - kept_free

    records = None
    if pages := _main_pages([message.text for message in content]):
        in_records = factor * sum(_tokens_of_records(counter, text, page) for text, page in pages)
        records = _fit([page for _, page in pages], in_records, spare=usable - needed)
    return Budget(
        subject=subject.description,
        counted_with=tokenizer or ("the server's counts" if scale else "the estimator"),
        window=window.value,
        window_source=window.setting,
        output_reserve=cap.value,
        output_source=cap.setting,
        system_prompt=system,
        tool_definitions=tools,
        available=available,
        margin_percent=margin,
        margin=kept_free,
        usable=usable,
        input=needed,
        fits=needed <= usable,
        fits_without_margin=needed <= available,
        records=records,
    )


def _main_pages(texts: Sequence[str]) -> list[tuple[str, Collection]]:
    """The largest collection, and those with the same fields in the other texts."""
    pages = [(text, page) for text in texts for page in split_records(text)[:1]]
    main = max((page for _, page in pages), key=lambda page: page.size, default=None)
    return [(text, page) for text, page in pages if main and (page.fields, page.noun) == (main.fields, main.noun)]


def _tokens_of_records(counter: RequestCounter, text: str, page: Collection) -> int:
    """What stands before the first record and after the last is sent whatever the number of records."""
    first, last = (max(record.values, key=len, default="") for record in (page.records[0], page.records[-1]))
    start, end = text.find(first), text.rfind(last)
    return max(counter.text(text[start : end + len(last)] if 0 <= start < end else text).likely, 1)


def _weight(record: Record) -> int:
    return len("".join(record.values).encode(errors="replace")) + _FIELD_WRAPPING_BYTES * len(record.values)


def _fit(pages: Sequence[Collection], tokens: float, spare: int) -> RecordFit:
    """The records share their `tokens` by size, so the cost of the format that they are written in is included."""
    records = [record for page in pages for record in page.records]
    ends = list(accumulate(map(_weight, records)))
    room = ends[-1] * (1 + spare / tokens)
    fit = placed = bisect_right(ends, room)
    requests = 1
    while 0 < placed < len(records) and (further := bisect_right(ends, ends[placed - 1] + room)) > placed:
        placed, requests = further, requests + 1
    return RecordFit(
        noun=pages[0].noun,
        total=len(records),
        fit=fit,
        first_left_out=records[fit].label if fit < len(records) else None,
        requests=requests if placed == len(records) else None,
    )
