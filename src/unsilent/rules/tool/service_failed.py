"""A service that a tool needs failed, and the run went on.

## What it finds

A refused connection, a name that does not resolve, a TLS error, expired credentials, a rate limit, a time-out or a 5xx,
in a tool's own HTTP calls or in the exception that it raised. The worst case is a tool that swallows the failure and
returns an empty result: the model then tells the user that there is nothing.

A failure that a retry inside the tool mended is not reported. One that ended the run is left to `terminal-blocker`.
The HTTP calls are seen only under `unsilent run` or the SDK.

## Severity

Warning when the tool returned an empty result, or when the model answered and no call had made up for it. Otherwise a
note.

## What to do

Let the tool fail when its service does, so that the model can tell "none" from "unknown". Then look at the service.
"""

from collections.abc import Iterator

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity, Step
from unsilent.rules._calls import grouped
from unsilent.rules.tool._blockers import blocker_of
from unsilent.rules.tool._sequel import sequel_of
from unsilent.rules.tool._services import is_a_services, is_outage, last_outage, what_happened
from unsilent.story import Action, Story, stories_of
from unsilent.story.course import Course, course_of, error_evidence, error_of, has_failed, kind_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import head

_MAX_CITED = 10


class _Outage(Struct, frozen=True):
    tool: Step
    source: Step
    """The HTTP call, or the tool itself where only its error tells."""
    severity: Severity
    sequel: str
    is_swallowed: bool = False


def check(ledger: Ledger) -> Iterator[Finding]:
    course, blocker = course_of(ledger), blocker_of(ledger)
    suspects = {course.tool_around(step) for step in course.failed if step.kind == "tool" or is_outage(step)}
    if not suspects - {None}:
        return
    ended_on = blocker.step.name if blocker else None
    actions = {action.ran: (action, story) for story in stories_of(ledger) for action in story.actions}
    outages = []
    for tool in sorted(filter(None, suspects), key=lambda step: step.number):
        if tool.name != ended_on and tool.outcome is None and (outage := _outage(course, tool, actions.get(tool))):
            outages.append(outage)
    for group in grouped(outages, lambda outage: (outage.tool.name, outage.severity)):
        yield _finding(group)


def _outage(course: Course, tool: Step, told: tuple[Action, Story] | None) -> _Outage | None:
    source = last_outage(course, tool)
    if source is None:
        # What a command or a script met is its output, which the agent is there to read.
        runs = told is not None and bool(effect_of(told[0]).command or effect_of(told[0]).runs)
        if runs or not has_failed(tool) or not is_a_services(kind_of(tool)):
            return None
    state = outcome_of(told[0]).state if told else "ok" if tool.documents or tool.output else "empty"
    if not tool.failure and state in ("ok", "unknown"):
        return _Outage(tool, source or tool, "note", "it returned a result all the same")
    if recovery := _recovery(course, tool, told):
        return _Outage(tool, source or tool, "note", f"step {recovery.number} made up for it")
    if not tool.failure and state == "empty":
        if source and _answered_elsewhere(course, tool, source):
            return _Outage(tool, source, "note", "another of its calls was answered")
        return _Outage(
            tool, source or tool, "warning", f"it returned `{head(tool.output or '', 60) or 'nothing'}`", True
        )
    if told and sequel_of(told[1]).ends_on(told[0]) and (source or tool.lane):
        return _Outage(tool, source or tool, "warning", "the model answered without it")
    return _Outage(tool, source or tool, "note", "the run went on")


def _recovery(course: Course, tool: Step, told: tuple[Action, Story] | None) -> Step | None:
    if told and (action := sequel_of(told[1]).recovery(told[0])):
        return action.step
    again = (step for step in course.steps[tool.number : tool.number + 200] if step.name == tool.name)
    worked = (step for step in again if not step.failure and step.outcome is None and course.tool_around(step) is step)
    return next((step for step in worked if not last_outage(course, step)), None)


def _answered_elsewhere(course: Course, tool: Step, failed: Step) -> bool:
    return any(s.kind == "external" and not s.failure and s.number > failed.number for s in course.inside(tool))


def _finding(group: list[_Outage]) -> Finding:
    first = group[0]
    tool, source, kind = first.tool, first.source, kind_of(first.source)
    means = kind.means if kind else head(error_of(source), 100)
    happened = what_happened(source) if source is not tool else f"it failed with `{head(error_of(tool), 160)}`"
    again = f"; {len(group):,} of its calls went so" if len(group) > 1 else ""
    if first.is_swallowed:
        message = f"{tool.name} returned an empty result when its service had failed"
        help = "let the tool fail when its service does, so that the model can tell none from unknown"
    else:
        message, help = f"the service behind {tool.name} failed: {means}", kind.next if kind else ""
    cited = [step for outage in group[:_MAX_CITED] for step in dict.fromkeys((outage.tool, outage.source))]
    return Finding(
        severity=first.severity,
        layer="external",
        step=tool.number,
        line=tool.line,
        message=message,
        cause=f"{happened}; {first.sequel}{again}",
        help=help if first.severity != "note" else "",
        tool=tool.name,
        evidence=tuple(error_evidence(step, "" if step.failure else step.output or "nothing") for step in cited),
    )
