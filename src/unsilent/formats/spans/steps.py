"""Spans to steps."""

from collections import Counter

from unsilent.formats.spans import events
from unsilent.formats.spans.documents import fill_embedding, fill_retrieval
from unsilent.formats.spans.gaps import Holes
from unsilent.formats.spans.kinds import kind_of
from unsilent.formats.spans.length_limit import find_length_limits
from unsilent.formats.spans.model_calls import fill_model_call
from unsilent.formats.spans.nesting import without_duplicates
from unsilent.formats.spans.span import Span
from unsilent.formats.spans.tools import RESULTS, fill_plain_span, fill_tool_call
from unsilent.model import Failure, Step
from unsilent.protocols.pool import Pool
from unsilent.protocols.values import as_count, as_dict, as_id, as_str, first, one_or_many

_PROPERTY = "traceloop.association.properties."
_USERS = ("user.id", "enduser.id", "gen_ai.user.id", f"{_PROPERTY}user_id", "llm.user")
_SESSIONS = (
    "session.id",
    "gen_ai.conversation.id",
    f"{_PROPERTY}session_id",
    f"{_PROPERTY}thread_id",
    "gcp.vertex.agent.session_id",
)
_REQUEST_IDS = ("request.id", f"{_PROPERTY}request_id", "http.request.header.x-request-id")
_CONTENT = ("input.value", "traceloop.entity.input", "gen_ai.prompt.0.content", *RESULTS[:-1])


def read_spans(spans: list[Span]) -> list[Step]:
    """In order of start. A span that was exported twice counts once."""
    spans = _with_unique_ids(spans)
    for span in spans:
        events.absorb(span)
    limits = find_length_limits(spans)
    capturing = {span.library for span in spans if _has_content(span)}
    pool = Pool()
    # Coarse clocks give a span and its children the same start, and exporters write the children first.
    parents = {span.parent for span in spans}
    spans.sort(key=lambda span: (span.started or 0, span.id not in parents))
    steps = [_step(Holes(span, limits.get(span.trace), span.library in capturing), pool) for span in spans]
    _share_identities(steps)
    return without_duplicates(steps)


def _with_unique_ids(spans: list[Span]) -> list[Span]:
    """A span's id need only be unique in its trace; a step's must be so in the file."""
    unique: dict[tuple[str | None, str], Span] = {}
    for number, span in enumerate(spans, 1):
        span.id = span.id or f"span-{number}"
        unique.setdefault((span.trace, span.id), span)
    uses = Counter(span.id for span in unique.values())
    for span in unique.values():
        if span.parent and (uses[span.parent] > 1 or (uses[span.parent] and (span.trace, span.parent) not in unique)):
            span.parent = f"{span.trace}:{span.parent}"
        if uses[span.id] > 1:
            span.id = f"{span.trace}:{span.id}"
    return list(unique.values())


def _has_content(span: Span) -> bool:
    return span.get(*_CONTENT) is not None or '"content"' in as_str(span.get("gen_ai.input.messages"))


def _step(holes: Holes, pool: Pool) -> Step:
    span = holes.span
    tags = tags_of(span)
    step = Step(
        id=span.id,
        kind=kind_of(span),
        name=span.name,
        parent=span.parent,
        trace=span.trace,
        user=tags["user"],
        session=tags["session"],
        request_id=tags["request_id"],
        release=tags["release"],
        line=span.line,
        started=span.started,
        ended=span.ended,
        failure=_failure(span),
        library=span.library,
    )
    if step.kind == "model":
        fill_model_call(step, holes, pool)
    elif step.kind == "tool":
        fill_tool_call(step, holes)
    elif step.kind == "embedding":
        fill_embedding(step, holes, pool)
    elif step.kind == "span":
        fill_plain_span(step, holes)
    else:
        fill_retrieval(step, holes)
    return step


def tags_of(span: Span) -> dict[str, str | None]:
    metadata = as_dict(span.structured("metadata"))
    session = span.get(*_SESSIONS) or first(metadata, "session_id", "thread_id") or first(span.resource, *_SESSIONS)
    request_ids = one_or_many(span.get(*_REQUEST_IDS) or metadata.get("request_id"))
    return {
        "user": as_id(span.get(*_USERS) or metadata.get("user_id") or first(span.resource, *_USERS)),
        "session": as_id(session),
        "request_id": as_id(request_ids[0]) if request_ids else None,
        "release": as_id(span.resource.get("service.version")),
    }


def _failure(span: Span) -> Failure | None:
    """An exception event alone is none: the program may have handled it."""
    if span.error is None and not span.get("error.type"):
        return None
    thrown = next((event.attributes for event in reversed(span.events) if event.name == "exception"), {})
    code = as_id(span.get("error.type") or thrown.get("exception.type"))
    return Failure(
        message=as_str(thrown.get("exception.message")) or span.error or code or "the span's status is an error",
        code=code,
        status=as_count(span.get("http.response.status_code", "http.status_code")),
    )


def _share_identities(steps: list[Step]) -> None:
    """The user and session are often set on one span only. They hold for its trace unless the trace has several."""
    for field in ("user", "session"):
        seen: dict[str | None, set[str]] = {}
        for step in steps:
            if step.trace and (value := getattr(step, field)):
                seen.setdefault(step.trace, set()).add(value)
        by_id = {step.id: step for step in steps}
        for step in steps:
            values = seen.get(step.trace, set())
            inherited = next(iter(values)) if len(values) == 1 else getattr(by_id.get(step.parent or ""), field, None)
            setattr(step, field, getattr(step, field) or inherited)
