"""A model span as a step, read from whichever of its accounts is whole."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from unsilent.formats.spans import bodies, events, genai, openinference, openllmetry
from unsilent.formats.spans.accounts import Account
from unsilent.formats.spans.call_settings import read_endpoint, read_settings, read_usage
from unsilent.formats.spans.gaps import REDACTED, Holes, Part
from unsilent.formats.spans.span import Span, structured
from unsilent.model import Gap, Message, Reply, Request, Step, Usage
from unsilent.protocols.messages import merge
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.stops import classify
from unsilent.protocols.values import as_id, one_or_many, present

_Reader = Callable[[Span, Pool], Account | None]
_STOP_REASONS = (
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "gen_ai.response.finish_reason",
    "gen_ai.response.stop_reason",
    "llm.response.finish_reason",
    "llm.response.stop_reason",
)
# The most faithful account comes first.
_CONVENTIONS = (genai, openinference, openllmetry, events)
_INPUT_READERS: list[_Reader] = [
    bodies.read_api_request,
    *(c.read_input for c in _CONVENTIONS),
    bodies.read_other_input,
]
_OUTPUT_READERS: list[_Reader] = [
    bodies.read_api_reply,
    *(c.read_output for c in _CONVENTIONS),
    bodies.read_other_output,
]


def fill_model_call(step: Step, holes: Holes, pool: Pool) -> None:
    span = holes.span
    given, input_gap = _best("input", _inputs(span, pool), holes)
    made, output_gap = _best("output", _accounts(_OUTPUT_READERS, span, pool), holes)
    # With content switched off, some instrumentations still write each message's role.
    if not input_gap and not any(message.text or message.attachments for _, message in given.placed):
        input_gap = holes.absent("input")
        output_gap = output_gap or (None if _has_text(made) else holes.absent("output"))
    if not output_gap and not made.placed:
        output_gap = holes.absent("output")
    step.request = _request(read_settings(span, pool), given)
    step.reply = _reply(span, made, pool)
    step.endpoint = read_endpoint(span, step.request, given.protocol)
    step.name = step.request.model or span.name
    step.gaps = tuple(filter(None, (input_gap, None if step.failure and not made.placed else output_gap)))


def _accounts(readers: Sequence[_Reader], span: Span, pool: Pool) -> Iterator[Account]:
    return filter(None, (read(span, pool) for read in readers))


def _inputs(span: Span, pool: Pool) -> Iterator[Account]:
    for account in _accounts(_INPUT_READERS, span, pool):
        if account.placed:
            genai.add_instructions(span, account, pool)
        if not account.request:
            account.placed = _in_turns(account.placed, pool)
        yield account


def _in_turns(placed: list[Placed], pool: Pool) -> list[Placed]:
    """Instrumentations write each item of a Responses reply as a message. Joined again, they equal the reply."""
    turns: list[Placed] = []
    for path, message in placed:
        earlier = turns[-1][1] if turns else None
        if earlier and earlier.role == message.role == "assistant" and not (earlier.text and message.text):
            turns[-1] = (turns[-1][0], pool.share(merge([earlier, message])))
        else:
            turns.append((path, message))
    return turns


def _best(part: Part, accounts: Iterator[Account], holes: Holes) -> tuple[Account, Gap | None]:
    """The first that is whole, so that the others need not be parsed. Else the fullest, with its gap."""
    tried: list[tuple[Account, Gap | None]] = []
    for account in accounts:
        gap = holes.in_account(part, account)
        # Plain text beside a damaged list of messages is a summary of the list, and no substitute.
        is_summary = tried and tried[0][1] and [path for path, _ in account.placed] == ["input.value"]
        if gap is None and account.placed and not is_summary:
            return account, None
        if not is_summary:
            tried.append((account, gap))
    if not tried:
        return Account(), None
    best, gap = max(tried, key=lambda attempt: (len(attempt[0].placed), attempt[1] is not None))
    best.placed = [(path, replace(m, text="") if m.text == REDACTED else m) for path, m in best.placed]
    return best, gap


def _has_text(account: Account) -> bool:
    arguments = (call.arguments for _, message in account.placed for call in message.tool_calls)
    return any(message.text for _, message in account.placed) or any(text.strip("{}") for text in arguments)


def _request(settings: Request, given: Account) -> Request:
    """The API's own body outranks the attributes, wherever it has a value."""
    sent: dict[str, Any] = {name: value for name, value in asdict(given.request or Request()).items() if value}
    placed = {"messages": tuple(m for _, m in given.placed), "paths": tuple(path for path, _ in given.placed)}
    return replace(settings, **sent | placed)


def _reply(span: Span, made: Account, pool: Pool) -> Reply | None:
    received = made.reply or Reply()
    reasons = span.get(*_STOP_REASONS)
    reasons = one_or_many(structured(reasons) or reasons)
    stop = made.stop or as_id(next(iter(reasons), None)) or bodies.stop_in_dump(span)
    reply = replace(
        received,
        id=received.id or as_id(span.get("gen_ai.response.id")),
        message=_answer(made),
        stop=received.stop if received.raw_stop else classify(stop),
        raw_stop=stop,
        usage=Usage(**asdict(read_usage(span)) | present(asdict(received.usage))),
    )
    return None if reply == Reply() else pool.share_reply(reply)


def _answer(made: Account) -> Message | None:
    parts = [replace(message, role="assistant") for _, message in made.placed if message.role != "tool"]
    return merge(parts) if parts else None
