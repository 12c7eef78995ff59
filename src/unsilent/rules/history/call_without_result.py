"""A request holds a tool call that has no result.

## What it finds

A call that is followed by something other than its result: the tool raised or was cancelled and nothing was sent in its
place, only some of several parallel calls were answered, or a trim took the result and left the call. With
`previous_response_id`, the calls of the reply that is continued count too.

Tools that the server runs itself need no result. Transcripts and requests that were recorded in part are not judged.

## Severity

Error when the server refused the request, or a note if a later one for the same question went through. Warning when
the server accepted it: the model then goes on without the result, and may make one up.

## What to do

Send a result for every call, with the error as its text if need be. Do not store a call until its result is there.
"""

from collections.abc import Iterator, Sequence

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Step
from unsilent.rules._calls import point_at, request_of
from unsilent.rules.history._pairing import COMPLAINTS, Break, breaks_of
from unsilent.rules.history._verdicts import verdict_on, was_refused
from unsilent.story import Action, stories_of
from unsilent.story.course import kind_name
from unsilent.text.phrasing import counted, head
from unsilent.threads import path_of

_EVERY_CALL = "send a result for every call, with the error as its text if need be"


def check(ledger: Ledger) -> Iterator[Finding]:
    by_call: dict[Step, list[Break]] = {}
    for found in breaks_of(ledger):
        if found.kind == "unanswered":
            by_call.setdefault(found.call, []).append(found)
    broken = {found.call for found in breaks_of(ledger)}
    unseen = [call for call in ledger.run.calls if call not in broken and kind_name(call) == "call-without-result"]
    if calls := list(by_call) or unseen:
        verdict = verdict_on(ledger, calls, [call for call in calls if was_refused(call, COMPLAINTS)])
        breaks = by_call.get(verdict.call, [])
        tool = breaks[0].wish.name if breaks and breaks[0].wish else None
        cause, help = _explained(ledger, breaks) if breaks else ("the recording does not show which call", _EVERY_CALL)
        more = f", and {counted(len(breaks) - 1, 'more call')}," if breaks[1:] else ""
        yield Finding(
            severity=verdict.severity,
            layer="orchestration",
            step=verdict.call.number,
            line=verdict.call.line,
            message=f"the request holds {f'a call to {tool}' if tool else 'a tool call'}{more} with no result",
            cause=cause + verdict.words,
            help=help,
            tool=tool,
            evidence=(*map(_evidence, breaks[:3]), *verdict.evidence),
        )


def _evidence(found: Break) -> Evidence:
    path = path_of(found.call, found.position) if found.position >= 0 else "previous_response_id"
    return point_at(found.call, path, head(f"{found.wish.name}({found.wish.arguments})" if found.wish else "", 160))


def _explained(ledger: Ledger, breaks: Sequence[Break]) -> tuple[str, str]:
    found, action = breaks[0], _action(ledger, breaks[0])
    if action and action.arrival and action.arrival.call.number < found.call.number:
        cause = f"step {action.arrival.call.number} carried the result, and a trim or a filter has since taken it out"
        return cause, "take a call out together with its result, or leave a short text in the result's place"
    if action and action.ran and (action.ran.failure or action.ran.outcome):
        how = "failed" if action.ran.failure else "did not return"
        return f"{action.tool} {how} at step {action.ran.number}, and nothing was sent in its place", _EVERY_CALL
    siblings = len(request_of(found.call).messages[found.position].tool_calls) if found.position >= 0 else 0
    if answered := max(0, siblings - sum(other.position == found.position for other in breaks)):
        cause = f"only {answered} of the {siblings} calls of that reply {'was' if answered == 1 else 'were'} answered"
        return cause, "go through all the tool calls of a reply, and send a result for each"
    if action and action.ran:
        return f"{action.tool} returned at step {action.ran.number}, but its result was not added", _EVERY_CALL
    return "the call was stored, and the conversation went on without its result", _EVERY_CALL


def _action(ledger: Ledger, found: Break) -> Action | None:
    wanted = (found.wish.name, found.wish.id) if found.wish else None
    actions = (action for story in stories_of(ledger) for action in reversed(story.actions))
    return next((a for a in actions if (a.tool, a.call_id) == wanted and a.asked_at.number < found.call.number), None)
