"""The user was told one amount, and the write recorded another.

## What it finds

A charge, a refund or a transfer that the model quoted before a write, or reported after it, and that is not what the
write's result holds. Where the result holds no amount, the arguments count.

Any currency is read, also in cents and in Chinese numerals. Not reported: a price for each unit, a sum of several
recorded amounts, a recorded amount told in parts, a fair rounding, and a quote after which the user changed the order.

## Severity

A warning. A note where only the quote was off, in the user's favour, and the right amount was told afterwards.

## What to do

Do not let the model do the sum. Give it a tool that prices the change without making it, and have it repeat the
amount from the write's result.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.story import stories_of
from unsilent.story.facts.amounts import Mismatch, mismatches_of
from unsilent.story.facts.words import says
from unsilent.text.phrasing import counted, listed

_MAX_CITED = 6


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        if found := sorted(mismatches_of(story), key=_is_harmless):
            yield _finding(found)


def _is_harmless(found: Mismatch) -> bool:
    got_more = sum(amount.value for amount in found.amounts) > found.told.figure.value
    return found.put_right is not None and got_more == says(found.told.sentence, "paid_out")


def _finding(found: list[Mismatch]) -> Finding:
    first, told = found[0], found[0].told
    action = first.writes[0].action
    tools = listed(list(dict.fromkeys(write.action.tool for write in first.writes)))
    when = "before" if told.speech.position < action.position else "after"
    cause = f"the model gave this amount {when} the write"
    cause += f", and {first.put_right.figure.text} only after it" if first.put_right else ""
    cause += f"; the same goes for {counted(len(found) - 1, 'more amount')}" if len(found) > 1 else ""
    evidence = []
    for mismatch in found[:_MAX_CITED]:
        evidence.append(mismatch.told.speech.evidence(mismatch.told.sentence))
        for write in mismatch.writes[:_MAX_CITED]:
            excerpt = ", ".join(amount.excerpt for amount in write.main_amounts)
            evidence += [write.action.evidence(excerpt), write.action.call_evidence()]
    return Finding(
        severity="note" if _is_harmless(first) else "warning",
        layer="model",
        step=told.speech.step.number,
        line=told.speech.step.line,
        message=f"the user was told {told.figure.text}, but {tools} recorded {first.recorded}",
        cause=cause,
        help="have a tool price the change before it is made, and have the model repeat the amount from the result",
        tool=action.tool,
        evidence=tuple(dict.fromkeys(evidence)),
    )
