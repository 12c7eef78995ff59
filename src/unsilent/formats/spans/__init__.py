"""OpenTelemetry spans to steps, in any convention, for every format that holds spans."""

from unsilent.formats.spans.span import Event, Span
from unsilent.formats.spans.steps import read_spans

__all__ = ["Event", "Span", "read_spans"]
