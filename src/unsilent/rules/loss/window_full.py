"""The reply stopped because the window was full, not because of its output cap.

## What it finds

A cut reply that is shorter than `max_tokens`, where prompt and reply together equal the window. Local servers report
this as `length`, the same as a reply that reached its cap. Anthropic and Bedrock say
`model_context_window_exceeded`.

## Severity

Error, or a note when a retry or a continuation finished the reply.

## What to do

Raise the window or shorten the prompt. Raising `max_tokens` does not help.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loss._aftermath import aftermath, by_cause, reply_finding
from unsilent.rules.loss._cut_replies import cut_replies


def check(ledger: Ledger) -> Iterator[Finding]:
    for cut, after, steps in by_cause([(cut, aftermath(ledger, cut)) for cut in cut_replies(ledger, "window")]):
        message = "the answer was cut by a full window" + (f" at {cut.total:,} tokens" if cut.total else "")
        yield reply_finding(ledger, cut, after, steps, message=message, help=cut.remedy())
