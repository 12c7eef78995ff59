"""A tool failed, and the run ended on it.

## What it finds

The call behind "agent execution terminated due to error": a tool that raised, after which no model was asked anything.
If the tool failed because a service did, the finding names the HTTP call and its answer, and its layer is `external`.
An error that was handed to the model did not end the run, and nor did the last result of a transcript.

## Severity

Error when the run ended with that error, or with an error status. Warning when the program caught it and just stopped.

## What to do

Mend the cause. Then catch the tool's errors and hand them to the model, as `unsilent.guards.tool` does.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.tool._blockers import blocker_of
from unsilent.rules.tool._services import is_a_services, last_outage, what_happened
from unsilent.story.course import course_of, error_evidence, error_of, kind_name, kind_of, signal_of
from unsilent.text.phrasing import head

_CATCH = "catch the tool's errors and hand them to the model, as `unsilent.guards.tool` does"


def check(ledger: Ledger) -> Iterator[Finding]:
    if (blocker := blocker_of(ledger)) is None or kind_name(blocker.step) == "out-of-memory":
        return
    course, step, end = course_of(ledger), blocker.step, blocker.end
    outage = last_outage(course, step)
    call = outage or next((s for s in reversed(course.inside(step)) if s.kind == "external" and s.failure), None)
    kind = kind_of(outage or step)
    facts = [what_happened(call)] if call else []
    facts.append(f"{step.name}{f' ({step.site})' if step.site else ''} raised `{head(error_of(step), 160)}`")
    if end is None:
        facts.append("the model was not told, and was not asked again")
    elif end.kind == "exit":
        facts.append(f"then the program {'was ' * bool(signal_of(end))}{error_of(end)}")
    else:
        facts.append("nothing caught it" if end.kind == "exception" else f"{end.name} failed with it")
    is_external = outage is not None or is_a_services(kind)
    reason = kind.means if kind and is_external else head(error_of(step), 100)
    yield Finding(
        severity="error" if end else "warning",
        layer="external" if is_external else "tool",
        step=step.number,
        line=step.line,
        message=f"{step.name} ended the run: {reason}",
        cause="; ".join(facts),
        help=f"{kind.next}; {_CATCH}" if kind and is_external else _CATCH,
        tool=step.name,
        evidence=tuple(error_evidence(each) for each in (step, call, end) if each),
    )
