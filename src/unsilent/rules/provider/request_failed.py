"""A call to the model failed for a reason that is not in the request.

## What it finds

A key that is wrong or not allowed (401, 403), a rate limit or a spent quota (both are 429, and only the first passes),
a server's error (5xx), a network error, and a call that was still unanswered when the program gave up. A request and
its retries are one finding, so an SDK's three tries count once.

## Severity

Error when the run ends there, and warning when it went on without the answer. Note when a retry or another model
answered.

## What to do

The finding says whether a retry can help. `unsilent doctor` tries the address, the key and the model's name.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules.provider._requests import server_of, setbacks
from unsilent.story.course import course_of, error_evidence, error_of, kind_of, lasted
from unsilent.story.hangs import hangs_in
from unsilent.text.local_time import duration
from unsilent.text.phrasing import head

_RETRY = {"yes": "; a later try may work", "no": "; a retry cannot help", "maybe": ""}
_OF_THE_NETWORK = ("dns", "tls", "proxy", "connection-refused", "stream-cut")
_TIMED_OUT = "raise the client's time-out or stream the reply, and see whether the server is loading or overloaded"


def check(ledger: Ledger) -> Iterator[Finding]:
    for setback in setbacks(ledger, "failed"):
        step, kind, status = setback.step, kind_of(setback.step), setback.failure.status or 0
        name = kind.name if kind else ""
        opening = f"{server_of(step)} answered {status}" if status >= 400 else f"the call to {server_of(step)} failed"
        is_plain = kind is not None and (not kind.vague or name == "server-error")
        message = f"{opening}: {kind.means if kind and is_plain else head(error_of(step), 100)}"
        cause = f'the error is "{head(error_of(step), 200)}"{_circumstances(step, name)}'
        cause += _RETRY[kind.retry] if kind and setback.severity != "note" else ""
        help = (
            _TIMED_OUT if name == "timeout" else kind.next if kind else "`unsilent show` the run, for the whole error"
        )
        yield setback.finding(message, cause, help, "external" if name in _OF_THE_NETWORK else "model")
    yield from _unanswered(ledger)


def _circumstances(step: Step, name: str) -> str:
    if step.retry_after:
        return f"; Retry-After is {head(step.retry_after, 40)}"
    if name == "timeout" and (seconds := step.timeout or lasted(step)):
        return f"; the client waited {duration(seconds)}"
    return f"; the address is {step.endpoint.url}" if name in _OF_THE_NETWORK and step.endpoint.url else ""


def _unanswered(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    for hang in hangs_in(course, "model", "embedding"):
        step = hang.step
        if hang.severity != "note" and not (course.tool_around(step) or course.went_on_after(step)):
            limit = f"a time-out of {duration(step.timeout)}" if step.timeout else "no time-out"
            yield Finding(
                severity=hang.severity,
                layer="model",
                step=step.number,
                line=step.line,
                message=f"the call to {server_of(step)} never finished",
                cause=hang.wait + (f"; the client has {limit}" if step.timeout is not None else ""),
                help="give the client a shorter time-out, and see whether the server is loading or overloaded",
                evidence=(error_evidence(step, "no answer"), *map(error_evidence, filter(None, [hang.end]))),
            )
            return
