"""The model finished normally and said nothing.

## What it finds

A reply with no text and no tool call, or with reasoning alone. Most frameworks take it for the final answer. These are
not reported: a reply that a limit or a filter ended, a probe with a tiny cap, and an empty end of turn after the model
has spoken or has finished a change.

## Severity

Warning, or a note when the program went on and was answered.

## What to do

Treat an empty reply as a failure, and ask again with a line that tells the model to answer. On your own server, check
the chat template, the stop sequences and the tool and reasoning parsers: they can swallow the text.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._aftermath import TINY_CAP
from unsilent.rules.loss._cut_replies import is_cut
from unsilent.rules.provider import _replies as replies
from unsilent.story import Action, Speech, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import counted
from unsilent.threads import is_told, messages_of, reply_of

_END_TOKENS = 3
_HELP = "treat an empty reply as a failure and ask again; on your own server, check its template and parsers"


def check(ledger: Ledger) -> Iterator[Finding]:
    empty = [step for step in calls.answered(ledger) if _is_empty(step) and not is_cut(ledger, step)]
    done = _last_deeds(ledger) if empty else {}
    unmeant = (step for step in empty if not _may_be_meant(step, done.get(step)))
    yield from replies.findings(ledger, unmeant, "warning", _describe, _HELP)


def _is_empty(step: Step) -> bool:
    reply = calls.reply_of(step)
    if reply.stop != "finished" or step.has_gap("output") or is_told(step) or replies.has_content(step):
        return False
    # A span may lack what a body would show.
    is_counted = reply.usage.output is not None and reply.usage.output <= _END_TOKENS
    is_counted = is_counted and "tool" not in (reply.raw_stop or "")
    return not reply.edits and (bool(step.endpoint.url and step.endpoint.protocol) or is_counted)


def _last_deeds(ledger: Ledger) -> dict[Step, tuple[Action, bool]]:
    """For a call: the last tool call whose result it took, and whether the model spoke as it made that."""
    found = {}
    for story in stories_of(ledger):
        spoken = {(speech.step, speech.turn) for speech in story.moments if isinstance(speech, Speech) and speech.text}
        for action in story.actions:
            if action.arrival:
                found[action.arrival.call] = action, (action.asked_at, action.turn) in spoken
    return found


def _may_be_meant(step: Step, deed: tuple[Action, bool] | None) -> bool:
    cap, messages = calls.request_of(step).output_cap, messages_of(step)
    if (cap and cap.value <= TINY_CAP) or not messages or messages[-1].role == "assistant":
        return True
    if deed is None or outcome_of(deed[0]).state == "error":
        return False
    kind = effect_of(deed[0]).kind
    return kind in ("write", "edit", "finish") or (deed[1] and kind != "read")


def _describe(step: Step) -> tuple[str, str, str]:
    reply, message = calls.reply_of(step), reply_of(step)
    thinks = bool(message and (message.reasoning or message.text.strip()))
    cause = f"the stop reason is {reply.raw_stop or 'a normal one'}"
    cause += f", after {counted(reply.usage.output, 'output token')}" if reply.usage.output is not None else ""
    return "the model's reply has reasoning and no answer" if thinks else "the model's reply is empty", cause, "no text"
