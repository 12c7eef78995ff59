"""The failures of what a tool calls."""

from unsilent.errors import ErrorKind
from unsilent.model import Step
from unsilent.story.course import Course, error_of, has_failed, kind_of
from unsilent.text.local_time import duration
from unsilent.text.phrasing import head

_OF_A_SERVICE = frozenset({
    "connection-refused", "dns", "tls", "proxy", "stream-cut", "credentials-expired", "unauthorised", "quota-spent",
    "rate-limited", "gateway-timeout", "overloaded", "bad-gateway", "server-error",
})  # fmt: skip
_BLAMES_THE_SERVICE = (401, 402, 403, 407, 408, 429)


def is_a_services(kind: ErrorKind | None) -> bool:
    return kind is not None and kind.name in _OF_A_SERVICE


def is_outage(step: Step) -> bool:
    """A 404 or a 400 is an answer about the call's arguments."""
    if step.kind != "external" or not step.failure or not has_failed(step):
        return False
    status = step.failure.status or 0
    return not 400 <= status < 500 or status in _BLAMES_THE_SERVICE or is_a_services(kind_of(step))


def last_outage(course: Course, tool: Step) -> Step | None:
    """Among the tool's own HTTP calls, unless a later one to the same address went through."""
    answered = set()
    for step in reversed(course.inside(tool)):
        if step.kind == "external" and not step.failure and step.outcome is None:
            answered.add(step.name)
        elif is_outage(step) and step.name not in answered and course.tool_around(step) is tool:
            return step
    return None


def what_happened(call: Step) -> str:
    status, said = (call.failure and call.failure.status) or 0, head(call.answered, 120)
    if status >= 400:
        wait = f" (Retry-After is {head(call.retry_after, 40)})" if call.retry_after else ""
        return f"{call.name} answered {status}{f' `{said}`' if said else ''}{wait}"
    kind = kind_of(call)
    limit = f", at its time-out of {duration(call.timeout)}" if call.timeout and kind and kind.name == "timeout" else ""
    return f"{call.name} failed with `{head(error_of(call), 120)}`{limit}"
