"""A tool ran for the model, and the model never got its result.

## What it finds

The same agent was asked again about the same question, and neither that request nor a later one carries the result.
Or the program ended right after the tool, without asking the model again. It needs the tool calls in the recording.

Handoffs, final-answer tools, approvals and a result that the program returns as its answer are no fault. A result that
arrived in part is reported by `records-dropped`, and a call that was resent alone by `call-without-result`.

## Severity

Warning. When the program ended, a warning only if other results of that tool did go back to the model. Otherwise the
tool may be meant to end the run, and only a look-up in a hand-written loop gets a note.

## What to do

Add the model's message and then each result to the list that the next request is built from, and not to a copy. Ask
the model again for as long as its reply has tool calls.
"""

from collections.abc import Iterator, Sequence

from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity, Step
from unsilent.rules._calls import calls_after, last_user_message, request_of
from unsilent.rules.history._endings import is_seen_to_end, left_waiting
from unsilent.rules.history._pairing import breaks_of
from unsilent.rules.history._verdicts import is_whole
from unsilent.rules.plan._limits import limit_reached
from unsilent.story import Action, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.text.folding import fold, fold_cached
from unsilent.text.phrasing import counted
from unsilent.threads import handoff_in

_SAMPLE_CHARS = 60


def check(ledger: Ledger) -> Iterator[Finding]:
    stories = stories_of(ledger)
    unsent = [action for story in stories for action in story.actions if _is_owed(action)]
    if unsent and not breaks_of(ledger):
        # A request with nothing new in it has no text that could have replaced the records.
        told = {each.source.step for found in ledger.shortfalls if found.how != "replaced" for each in found.deliveries}
        passed = [(a, call) for a in unsent if a.ran not in told and (call := _passed_over_in(ledger, a))]
        if passed:
            call = passed[0][1]
            more = f"; the same goes for {counted(len(passed) - 1, 'more result')}" if passed[1:] else ""
            cause = f"step {call.number} asks the model again, with neither the call nor its result{more}"
            help = "add the model's message and each result to the list that the next request is built from"
            yield _finding("warning", call, [action for action, _ in passed], cause, help)
            return
    for story in stories if unsent else ():
        yield from _at_the_end(ledger, story)


def _is_owed(action: Action) -> bool:
    ran = action.ran
    if not (action.by_model and action.shown is None and ran and (ran.output or "").strip() and not ran.outcome):
        return False
    is_by_design = handoff_in(action.asked_at) or effect_of(action).kind in ("finish", "idle")
    return is_whole(action.asked_at) and not is_by_design


def _passed_over_in(ledger: Ledger, action: Action) -> Step | None:
    """The next request of the same agent for the same question, if the result is in none from there on."""
    asked = request_of(action.asked_at)
    later = [
        call
        for call in calls_after(ledger, action.step)
        if not (call.started and action.step.ended and call.started < action.step.ended)
    ]
    question = last_user_message(action.asked_at)
    again = (call for call in later if request_of(call).tools == asked.tools and last_user_message(call) == question)
    call = next(again, None)
    if call is None or not all(map(is_whole, later)) or request_of(call).server_history != asked.server_history:
        return None
    # Anything new may be the result in other words; and a request that follows an answer is a new try.
    known = set(asked.messages)
    is_bare = all(message in known or message.role == "assistant" for message in request_of(call).messages)
    is_carried = any(_holds(message.text, action) for other in later for message in request_of(other).messages[-5:])
    return call if is_bare and not is_carried and call.trace == action.asked_at.trace else None


def _holds(text: str, action: Action) -> bool:
    return fold((action.result or "")[:_SAMPLE_CHARS]).strip() in fold_cached(text)


def _at_the_end(ledger: Ledger, story: Story) -> Iterator[Finding]:
    actions = [action for action in left_waiting(ledger, story) if _is_owed(action)]
    if not actions or not is_seen_to_end(ledger, actions[0].asked_at) or limit_reached(ledger):
        return
    last = actions[-1]
    around = (step for step in ledger.run.steps if step.kind in ("span", "node") and step.output)
    if any(_holds(step.output or "", last) for step in around):
        return  # it may be what the program returned
    goes_back = any(other.tool == last.tool and other.shown is not None for other in story.actions)
    # A framework's loop stops on a result only when the tool is set to return directly.
    is_own_loop = bool(last.step.lane) and not last.step.library
    if goes_back or (is_own_loop and effect_of(last).kind == "read"):
        cause = "the program ended without asking the model again"
        cause += f", though earlier results of {last.tool} went back to it" if goes_back else ""
        help = "ask the model again for as long as its reply has tool calls; look for a limit on the rounds"
        yield _finding("warning" if goes_back else "note", last.step, actions[::-1], cause, help)


def _finding(severity: Severity, at: Step, actions: Sequence[Action], cause: str, help: str) -> Finding:
    return Finding(
        severity=severity,
        layer="orchestration",
        step=at.number,
        line=at.line,
        message=f"the result of {actions[0].tool} was never sent to the model",
        cause=cause,
        help=help,
        tool=actions[0].tool,
        evidence=tuple(action.evidence(action.result or "") for action in actions[:5]),
    )
