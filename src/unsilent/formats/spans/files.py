"""A format whose files hold spans."""

import re
from collections.abc import Callable

from unsilent.formats.content import Content, EventLog, Format
from unsilent.formats.spans.span import Span
from unsilent.formats.spans.steps import read_spans
from unsilent.formats.spans.stored import packed_span
from unsilent.model import Step
from unsilent.protocols.values import Json


def span_format(
    *,
    name: str,
    expects: str,
    signature: re.Pattern[str],
    fits: Callable[[Json], bool],
    spans_in: Callable[[Content], tuple[list[Span], list[str]]],
) -> Format:
    def read(content: Content) -> tuple[list[Step], list[str]]:
        spans, problems = spans_in(content)
        return read_spans(spans), problems

    def events(content: Content) -> EventLog:
        spans, problems = spans_in(content)
        return EventLog([packed_span(span) for span in spans], problems)

    return Format(
        name=name,
        expects=expects,
        signature=signature,
        recognises=lambda content: content.has(fits),
        read=read,
        events=events,
    )
