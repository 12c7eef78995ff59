"""The reply was cut by its output cap.

## What it finds

A reply whose stop reason is `length`, `max_tokens`, `MAX_TOKENS` or the like. The status is 200, and most frameworks
hand the text on as a finished answer; some JSON parsers even close the brackets. Where no stop reason was recorded, a
reply exactly as long as its cap counts too. If the answer was listing the request's records, they are counted.

Cuts inside a tool call, by reasoning or by a full window have their own rules: `tool-call-cut`,
`reasoning-ate-budget` and `window-full`.

## Severity

Error when the cut reply was used; warning if only its length shows the cut. Note when a retry or a continuation
finished it, or when the cap is tiny on purpose, as in a probe, a classifier or a cache warm-up.

## What to do

Raise the cap or ask for the answer in parts. Check the stop reason before using a reply.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Skipped, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._aftermath import aftermath, by_cause, reply_finding
from unsilent.rules.loss._cut_replies import cut_replies, is_cut
from unsilent.rules.loss._transcripts import only_told
from unsilent.rules.loss._unknowns import recording_gaps
from unsilent.text.phrasing import counted
from unsilent.threads import is_told


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    yield from recording_gaps(ledger, "model", of_a_call="output")
    for cut, after, steps in by_cause([(cut, aftermath(ledger, cut)) for cut in cut_replies(ledger, "text")]):
        tokens = cut.cap if cut.spent is None else cut.spent
        message = f"the answer was {'cut' if cut.announced else 'probably cut'}"
        message += f" at {counted(tokens, 'token')}" if tokens is not None else " by an output limit"
        help = f"{cut.remedy()}, and check the stop reason before using a reply" if after.severity != "note" else ""
        yield reply_finding(ledger, cut, after, steps, message=message, help=help)

    unknown = [step for step in calls.answered(ledger) if _ending_unknown(step) and not is_cut(ledger, step)]
    if any(map(is_told, unknown)):
        yield from only_told(ledger)
    unknown = [step for step in unknown if not is_told(step)]
    for same in calls.grouped(unknown, lambda step: calls.reply_of(step).ended_early):
        numbers = tuple(step.number for step in same)
        if calls.reply_of(same[0]).ended_early:
            reason, remedy = "the stream ends without a stop reason", "read each stream to its end before closing it"
        else:
            reason, remedy = (
                "the recording has no known stop reason",
                "record the finish reason that the server returns",
            )
        yield Skipped(reason=reason, help=remedy, steps=numbers)


def _ending_unknown(step: Step) -> bool:
    if calls.was_given_up(step) or calls.ended_early(step):
        return False
    reply, cap = calls.reply_of(step), calls.request_of(step).output_cap
    under_cap = cap is not None and reply.usage.output is not None and reply.usage.output < cap.value
    return reply.stop == "unknown" and (reply.ended_early or not under_cap)
