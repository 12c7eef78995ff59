"""A call has been open for minutes, and the run is still waiting for it.

## What it finds

A model call, tool call, retrieval or HTTP call that has started, and has shown no sign of life for five minutes
(`hang_seconds` under `[monitor]`). It needs a clock, so only [workers](monitoring.md#calls-that-hang) report it, and
`check` does not. The finding goes when the call ends.

These are not reported: a call that waits for approval, one that the agent went on without, and one inside a step that
has ended. Of nested calls, the innermost is.

## Severity

Warning. The call may only be slow, or whatever recorded it may have been killed.

## What to do

Give the call a time-out. If calls this long are normal, raise `hang_seconds`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Layer, Step
from unsilent.rules._calls import grouped
from unsilent.story.course import Course, course_of, error_evidence
from unsilent.text.local_time import duration

_LAYERS: dict[str, Layer] = {"model": "model", "embedding": "model", "external": "external"}


def check(ledger: Ledger) -> Iterator[Finding]:
    overdue = [step for step in ledger.run.steps if step.waited is not None]
    for group in grouped(overdue, lambda step: _named(course_of(ledger), step)):
        step, course = group[0], course_of(ledger)
        tool = course.tool_around(step)
        facts = [f"no sign of life for {duration(step.waited or 0)}"]
        facts += [f"it is waiting for {_own_name(step)}"] if tool and tool is not step else []
        facts += [f"{len(group):,} of its calls are open"] if group[1:] else []
        yield Finding(
            severity="warning",
            layer=_LAYERS.get(step.kind, "tool"),
            step=step.number,
            line=step.line,
            message=f"{_named(course, step)} has not returned",
            cause="; ".join(facts),
            help="give the call a time-out; if calls this long are normal, raise hang_seconds under [monitor]",
            tool=tool.name if tool else None,
            evidence=(error_evidence(step, "no result yet"),),
        )


def _named(course: Course, step: Step) -> str:
    return _own_name(course.tool_around(step) or step)


def _own_name(step: Step) -> str:
    if step.kind != "model":
        return step.name
    return f"the call to {step.request.model if step.request and step.request.model else 'the model'}"
