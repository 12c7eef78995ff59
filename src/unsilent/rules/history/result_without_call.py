"""A request holds a tool result whose call is not in it.

## What it finds

A result with no call before it, one whose id fits no call, and, if the server refused the request, one that is sent
twice or stands apart from its call. Without ids, calls and results are paired by name and order.

History that the server keeps, as with `previous_response_id`, is no fault. Nor is a call that the model wrote as text.
Transcripts and requests that were recorded in part are not judged.

## Severity

Error when the server refused the request, or a note if a later one for the same question went through. Warning when
the server accepted it, as most local ones do: the model then reads a result without knowing what was asked.

## What to do

Trim whole turns, so that a call and its results stay or go together. Append the model's message to the history as it
came, before its results.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules._calls import message_evidence, request_of
from unsilent.rules.history._pairing import COMPLAINTS, Break, askers_of, breaks_of
from unsilent.rules.history._verdicts import verdict_on, was_refused
from unsilent.rules.history._windows import request_before, talk_in, window_words
from unsilent.story.course import kind_name
from unsilent.text.phrasing import head

_TRIM = "trim whole turns, so that a call and its results stay or go together: start the window on a user's message"
_APPEND = "append the model's message to the history as it came, with its tool calls, before the results"


def check(ledger: Ledger) -> Iterator[Finding]:
    firsts: dict[Step, Break] = {}
    for found in breaks_of(ledger):
        if found.kind != "unanswered":
            firsts.setdefault(found.call, found)
    broken = {found.call for found in breaks_of(ledger)}
    unseen = [call for call in ledger.run.calls if call not in broken and kind_name(call) == "result-without-call"]
    if calls := list(firsts) or unseen:
        verdict = verdict_on(ledger, calls, [call for call in calls if was_refused(call, COMPLAINTS)])
        first = firsts.get(verdict.call)
        tool = _tool(ledger, first) if first else None
        cause, help = _explained(ledger, first) if first else ("the recording does not show which result", _TRIM)
        yield Finding(
            severity=verdict.severity,
            layer="orchestration",
            step=verdict.call.number,
            line=verdict.call.line,
            message=f"the request holds {f'a result of {tool}' if tool else 'a tool result'} without its call",
            cause=cause + verdict.words,
            help=help,
            tool=tool,
            evidence=(*([message_evidence(first.call, first.position)] if first else []), *verdict.evidence),
        )


def _tool(ledger: Ledger, found: Break) -> str | None:
    result = request_of(found.call).messages[found.position]
    asked = askers_of(ledger).get(result.call_id or "")
    return asked[1].name if asked else result.tool or (found.wish.name if found.wish else None)


def _explained(ledger: Ledger, found: Break) -> tuple[str, str]:
    messages = request_of(found.call).messages
    result = messages[found.position]
    if found.kind == "other id" and found.wish:
        ids = f"the result has the id {head(result.call_id or '', 50)}, and the call {head(found.wish.id or '', 50)}"
        return ids, "give each result the id of its call, unchanged"
    if found.kind == "apart":
        return "another message stands between the call and its result", "add other messages only after all the results"
    if found.kind == "twice":
        return (
            "the same call is answered twice",
            "send one result for each call; look for a history that is added twice",
        )
    before = [message for message in messages[: found.position] if message.role not in ("system", "tool")]
    if before and before[-1].role == "assistant" and not before[-1].tool_calls:
        return "the model's message before it has no such call", _APPEND
    previous = request_before(ledger, found.call)
    has_lost_more = previous is not None and not set(talk_in(previous)) <= set(messages)
    if not before or has_lost_more:
        window = window_words(ledger, found.call, len(messages) - found.position)
        return (
            f"{window}{' and the opening' if before else ''}, and the cut fell between the call and its result",
            _TRIM,
        )
    asked = askers_of(ledger).get(result.call_id or "")
    which = f"the reply of step {asked[0].number}, which made the call," if asked else "the message that made the call"
    return f"{which} was left out of the history", _APPEND
