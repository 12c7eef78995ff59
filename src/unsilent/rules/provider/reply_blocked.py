"""The provider's filter stopped a reply, or the model refused.

## What it finds

A stop reason such as `content_filter`, `refusal`, `SAFETY` or `RECITATION`, Gemini's `blockReason`, and OpenAI's
`refusal` field. The status is 200, and the text is missing or breaks off. A model that declines in ordinary words is
not reported.

## Severity

Warning, or a note when the program asked again and was answered.

## What to do

Check the stop reason, and tell the user. To find what set the filter off, send the newest message alone: it is often a
retrieved document or a tool's result.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.protocols.stops import classify
from unsilent.rules import _calls as calls
from unsilent.rules.provider import _replies as replies
from unsilent.text.phrasing import head, tail

_HELP = "check the stop reason and tell the user; send the newest message alone to see whether it is the cause"


def check(ledger: Ledger) -> Iterator[Finding]:
    blocked = (step for step in calls.answered(ledger) if calls.reply_of(step).stop == "blocked")
    yield from replies.findings(ledger, blocked, "warning", _describe, _HELP)


def _describe(step: Step) -> tuple[str, str, str]:
    reason, written = calls.reply_of(step).raw_stop or "not given", replies.words_of(step)
    if classify(reason) == "finished":
        return "the model refused to answer", f'its reply is marked as a refusal: "{head(written, 120)}"', head(written)
    message = "the model refused to answer" if reason == "refusal" else "the provider's filter stopped the reply"
    shown = f'the text ends "{tail(written, 60)}"' if written else "there is no text"
    return message, f"the stop reason is {reason}, and {shown}", reason
