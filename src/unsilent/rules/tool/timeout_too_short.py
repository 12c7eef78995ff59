"""A tool was given up on while its service was still at work.

## What it finds

The model was told that a call timed out, and the recording shows that it went on to succeed. Or the tool's time-out
struck while its HTTP call, whose own time-out is no shorter, was still waiting. Either way the service's real answer or
error is never seen, and a retry may do the work twice.

## Severity

Warning, or a note when a later call worked and nothing was done twice.

## What to do

Make each time-out longer than the one inside it: the service's, the HTTP client's, the tool's, the agent's. Make a call
that changes something safe to repeat.
"""

from collections.abc import Iterator

from msgspec import Struct

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Step
from unsilent.rules._calls import grouped, point_at
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import Action, stories_of
from unsilent.story.course import Course, course_of, error_evidence, kind_name, lasted
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.local_time import duration
from unsilent.text.phrasing import head

_MAX_ERROR_CHARS = 1000
_MAX_CITED = 10


class _Race(Struct, frozen=True):
    action: Action
    cause: str
    evidence: tuple[Evidence, ...]
    succeeded: bool


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    for story in stories_of(ledger):
        races = [race for action in story.actions if action.ran and (race := _race(course, action, action.ran))]
        for group in grouped(races, lambda race: race.action.tool):
            first, done = group[0], sum(race.succeeded for race in group)
            recovery = sequel_of(story).recovery(group[-1].action)
            is_repeated = done and effect_of(first.action).kind in ("write", "edit")
            sequel = f"; {done:,} calls succeeded unseen in this way" if done > 1 else ""
            sequel += f"; the call at step {recovery.step.number} worked" if recovery else ""
            yield Finding(
                severity="note" if recovery and not is_repeated else "warning",
                layer="tool",
                step=first.action.step.number,
                line=first.action.step.line,
                message=f"the time-out of {first.action.tool} is too short for its service",
                cause=first.cause + sequel,
                help="make the tool's time-out longer than its service's and its HTTP client's"
                + ", and make the call safe to repeat" * bool(done),
                tool=first.action.tool,
                evidence=tuple(evidence for race in group[:_MAX_CITED] for evidence in race.evidence),
            )


def _race(course: Course, action: Action, ran: Step) -> _Race | None:
    arrival = action.arrival
    was_told = arrival is not None and action.shown != ran.output and _says_timeout(action)
    if arrival and was_told and not ran.failure and ran.output is not None and ran.outcome is None:
        if (ran.output.strip() and ran.output.strip()[:60] in arrival.message.text) or _is_timeout(ran.output):
            return None  # it is the tool's own word, in a wrapping
        took = f" after {duration(seconds)}" if (seconds := lasted(ran)) else ""
        cause = f"the model was told `{head(arrival.message.text, 120)}`, but the call succeeded{took}"
        told = point_at(arrival.call, arrival.path, head(action.shown or ""))
        return _Race(action, cause, (action.evidence(ran.output), told), True)
    if ran.ended and (kind_name(ran) == "timeout" or (was_told and ran.outcome == "cancelled")):
        return _cut_short(course, action, ran)
    return None


def _says_timeout(action: Action) -> bool:
    text = action.shown or ""
    return len(text) <= _MAX_ERROR_CHARS and outcome_of(action).state == "error" and _is_timeout(text)


def _is_timeout(text: str) -> bool:
    kind = kind_of_error(text) if len(text) <= _MAX_ERROR_CHARS else None
    return kind is not None and kind.name == "timeout"


def _cut_short(course: Course, action: Action, ran: Step) -> _Race | None:
    call = next((step for step in reversed(course.inside(ran)) if step.kind == "external"), None)
    if call is None:
        return None
    limited = next(course.around(call))  # with retries, the attempt
    limit, took = lasted(limited) or lasted(ran) or 0, lasted(call) or 0
    outlived = call.outcome is None and (call.ended or 0) > (limited.ended or ran.ended or 0)
    if outlived and call.status:
        service = f"answered {call.status} after {duration(took)}"
    elif (outlived or call.outcome) and call.timeout is not None and not 0 < call.timeout < 0.9 * limit:
        service = f"has a time-out of {duration(call.timeout)}" if call.timeout else "has no time-out"
    else:
        return None
    cause = f"the tool was given up after {duration(limit)}, but {call.name} {service}"
    evidence = error_evidence(ran, "timed out"), error_evidence(call, service)
    return _Race(action, cause, evidence, outlived and 0 < (call.status or 0) < 300)
