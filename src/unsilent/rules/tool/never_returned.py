"""A tool was started and never returned.

## What it finds

A call that was still open when the program gave up, was stopped, or ended. If it was waiting for an HTTP call, the
finding names that, with its time-out. It needs `unsilent run` or the SDK, which record a call's start apart from its
end and notice when a process has gone. Until then the run may still be going, and the report says that it cannot tell.

These are not reported: a tool that waits for approval, background work that no model asked for at a clean exit, and a
call that another error took down.

## Severity

Error when the run ended with a time-out or an error status. Warning when the process just ended, or was stopped after
five seconds or more. Note when it was stopped sooner, or when the agent went on without the result.

## What to do

Give the tool a time-out, and its HTTP client a shorter one. `unsilent.guards.tool` adds retries and a fallback.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules._calls import grouped
from unsilent.rules.tool._services import is_outage, what_happened
from unsilent.story import stories_of
from unsilent.story.course import Course, course_of, error_evidence
from unsilent.story.hangs import Hang, hangs_in
from unsilent.text.local_time import duration


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    hangs = [hang for hang in hangs_in(course, "tool", "retrieval") if course.tool_around(hang.step) is hang.step]
    if not hangs:
        return
    asked = {action.ran for story in stories_of(ledger) for action in story.actions if action.by_model}
    outer = {step for hang in hangs for step in course.around(hang.step)}
    awaited = [hang for hang in hangs if hang.step not in outer and _was_awaited(course, hang, asked)]
    for group in grouped(awaited, lambda hang: hang.step.name):
        yield _finding(course, group[-1], len(group))


def _was_awaited(course: Course, hang: Hang, asked: set[Step | None]) -> bool:
    step = hang.step
    if step.outcome == "cancelled" and course.went_on_after(step):
        return False
    if not asked.isdisjoint((step, *course.around(step))):
        return True
    return hang.end is not None and not course.went_on_after(step)


def _finding(course: Course, hang: Hang, count: int) -> Finding:
    step, went_on = hang.step, course.went_on_after(hang.step)
    calls = [inner for inner in course.inside(step) if inner.kind in ("external", "model", "embedding")]
    waits = [call for call in calls[-1:] if call.outcome in ("unfinished", "cancelled") or call.failure]
    facts = [what_happened(call) for call in calls if is_outage(call)][-1:]
    facts += [_waiting_for(call) for call in waits if not is_outage(call)]
    facts.append("the agent went on without it" if went_on else hang.wait)
    facts += [f"{count:,} of its calls were open"] if count > 1 else []
    return Finding(
        severity="note" if went_on else hang.severity,
        layer="external" if any(call.kind == "external" for call in waits) else "tool",
        step=step.number,
        line=step.line,
        message=f"{step.name} never returned",
        cause="; ".join(facts),
        help="give the tool a time-out, and its HTTP client a shorter one: `unsilent.guards.tool(timeout=...)`",
        tool=step.name,
        evidence=(
            *(error_evidence(each, "no result") for each in (step, *waits)),
            *([error_evidence(hang.end)] if hang.end and not went_on else []),
        ),
    )


def _waiting_for(call: Step) -> str:
    limit = f", with a time-out of {duration(call.timeout)}" if call.timeout else ", with no time-out"
    return f"it was waiting for {call.name}{limit if call.timeout is not None else ''}"
