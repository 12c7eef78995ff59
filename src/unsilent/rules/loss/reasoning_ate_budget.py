"""Reasoning used up the output cap, and left little or no answer.

## What it finds

A cut reply of which at least four fifths is reasoning. Reasoning counts against the output cap, so a cap that suits
the answer can end the reply before the answer starts. The caller sees an empty or very short text and status 200.

## Severity

Error, or a note when a retry finished the reply or the call was only a probe.

## What to do

Raise the cap well above the length of the answer, or lower the reasoning effort or the thinking budget.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules import _calls as calls
from unsilent.rules.loss._aftermath import aftermath, by_cause, reply_finding
from unsilent.rules.loss._cut_replies import cut_replies


def check(ledger: Ledger) -> Iterator[Finding]:
    for cut, after, steps in by_cause([(cut, aftermath(ledger, cut)) for cut in cut_replies(ledger, "reasoning")]):
        reasoning = calls.reply_of(cut.step).usage.reasoning
        empty = not cut.text.strip() and not cut.step.has_gap("output")
        yield reply_finding(
            ledger,
            cut,
            after,
            steps,
            message=f"reasoning used up the output cap, and {'left no answer' if empty else 'the answer was cut'}",
            detail=f"; {reasoning:,} of {cut.spent:,} output tokens are reasoning" if reasoning and cut.spent else "",
            help=f"{cut.remedy()}, or lower the reasoning effort or thinking budget",
        )
