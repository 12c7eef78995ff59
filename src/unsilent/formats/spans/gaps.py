"""Holes in a span, each with the setting that mends it."""

from typing import Literal

from msgspec import Struct

from unsilent.formats.spans.accounts import Account
from unsilent.formats.spans.span import Span, strings_in
from unsilent.model import Gap
from unsilent.protocols.values import Json
from unsilent.text.phrasing import counted

Part = Literal["input", "output"]

REDACTED = "__REDACTED__"
_LENGTH_REMEDY = "raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT"
_COUNT_REMEDY = "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default), for example to 10000"
_OTHER_REMEDY = "upgrade the instrumentation, or check a wire log of the run"
_CAPTURE_REMEDY = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental (older instrumentations take `true`, and write the "
    "content to the logs, which must then be in the same file)"
)


class Holes(Struct, frozen=True):
    """Finds the gaps of one span."""

    span: Span
    length_limit: int | None
    content_captured: bool
    """Other spans from the same instrumentation have content, so it is not switched off."""

    def in_values(self, part: Part, values: Json, broken: bool = False) -> Gap | None:
        # Images and vectors are hidden by settings of their own, and hold no records.
        if any(value == REDACTED and not name.endswith((".url", ".vector")) for name, value in values.items()):
            remedy = f"unset OPENINFERENCE_HIDE_{part.upper()}S and the other OPENINFERENCE_HIDE_* variables"
            return Gap(part=part, reason=f"the instrumentation replaced the {part} with {REDACTED}", remedy=remedy)
        if self.length_limit and self.length_limit in map(len, strings_in(values)):
            reason = f"OpenTelemetry cut attribute values at {self.length_limit:,} characters"
            return Gap(part=part, reason=reason, remedy=_LENGTH_REMEDY)
        if broken:
            reason = f"the JSON that the instrumentation wrote in {next(iter(values))} is cut off"
            return Gap(part=part, reason=reason, remedy=_LENGTH_REMEDY)
        return None

    def in_list(self, part: Part, values: Json, indices: list[int]) -> Gap | None:
        """For a list whose items each have attributes of their own."""
        if self.span.dropped_attributes:
            return self._dropped(part)
        if indices != list(range(len(indices))):
            return Gap(part=part, reason=f"items are missing from the span's numbered {part}", remedy=_COUNT_REMEDY)
        return self.in_values(part, values)

    def in_account(self, part: Part, account: Account) -> Gap | None:
        if account.indices is not None and not (part == "output" and self._is_clear_of_drops(account)):
            return self.in_list(part, account.values, account.indices)
        if account.from_events and self.span.dropped_events:
            reason = "OpenTelemetry dropped events over the limit for one span"
            return Gap(part=part, reason=reason, remedy="raise OTEL_SPAN_EVENT_COUNT_LIMIT (128 by default)")
        if account.has_blanks:
            return Gap(part=part, reason="the instrumentation left out a message's content", remedy=_OTHER_REMEDY)
        return self.in_values(part, account.values, account.broken)

    def absent(self, part: Part) -> Gap:
        if self.span.dropped_attributes:
            return self._dropped(part)
        if self.content_captured:
            reason = f"the instrumentation does not record this step's {part}"
            return Gap(part=part, reason=reason, remedy=_OTHER_REMEDY)
        return Gap(part=part, reason="the instrumentation recorded no content", remedy=self._capture_remedy())

    def _dropped(self, part: Part) -> Gap:
        reason = (
            f"OpenTelemetry dropped {counted(self.span.dropped_attributes, 'attribute')} over the limit for one span"
        )
        return Gap(part=part, reason=reason, remedy=_COUNT_REMEDY)

    def _is_clear_of_drops(self, account: Account) -> bool:
        """SDKs drop either the oldest attributes or the newest, so those with a neighbour on each side are whole."""
        names = list(self.span.attributes)
        return names[0] not in account.values and names[-1] not in account.values

    def _capture_remedy(self) -> str:
        names = self.span.attributes
        if self.span.library in ("langfuse", "langsmith"):
            return "export the trace with its inputs and outputs, and do not hide or mask them in the SDK"
        if "openinference.span.kind" in names:
            return "unset the OPENINFERENCE_HIDE_* variables"
        if self.span.library == "pydantic-ai":
            return "pass InstrumentationSettings(include_content=True)"
        if any(name.startswith("gcp.vertex.agent.") for name in names):
            return "set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true"
        if any(name.startswith(("traceloop.", "llm.request.", "llm.is_streaming")) for name in names):
            return "set TRACELOOP_TRACE_CONTENT=true"
        is_official = ".genai." in self.span.library or self.span.library.endswith("_v2")
        if self.span.library.startswith("opentelemetry.instrumentation.") and not is_official:
            return f"with OpenLLMetry, set TRACELOOP_TRACE_CONTENT=true; otherwise {_CAPTURE_REMEDY}"
        return _CAPTURE_REMEDY
