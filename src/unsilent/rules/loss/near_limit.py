"""A request or a reply came within 20% of a limit.

## What it finds

The largest request that takes at least four fifths of its window, and the longest reply that takes at least four
fifths of its output cap. Nothing was lost, but slightly more data would be.

## Severity

Note.

## What to do

Raise the limit before the data grows, or bound the data. `unsilent budget` says how many records fit.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._aftermath import TINY_CAP
from unsilent.rules.loss._headroom import overcommitment, unharmed_calls


def check(ledger: Ledger) -> Iterator[Finding]:
    steps = unharmed_calls(ledger)
    if not any(overcommitment(ledger, step) for step in steps):
        yield from _fullest_request(ledger, steps)
    yield from _longest_reply(steps)


def _fullest_request(ledger: Ledger, steps: list[Step]) -> Iterator[Finding]:
    near = [
        (reading.size, reading.window, step)
        for step in steps
        if (reading := ledger.reading(step)).window and reading.reaches(calls.NEAR * reading.window.value)
    ]
    if near:
        size, window, step = max(near, key=lambda item: item[0] / item[1].value)
        about = "" if size == ledger.reading(step).reported else "about "
        yield _note(
            step,
            f"the request takes {size / window.value:.0%} of the window",
            f"{about}{size:,} of {calls.named(window)}",
            calls.window_remedy(step, size),
        )


def _longest_reply(steps: list[Step]) -> Iterator[Finding]:
    sized = [(calls.reply_of(step).usage.output or 0, calls.request_of(step).output_cap, step) for step in steps]
    capped = [(spent, cap, step) for spent, cap, step in sized if cap and cap.value > TINY_CAP]
    if near := [(spent, cap, step) for spent, cap, step in capped if calls.NEAR * cap.value <= spent <= cap.value]:
        spent, cap, step = max(near, key=lambda item: item[0] / item[1].value)
        message = f"the reply takes {spent / cap.value:.0%} of its output cap"
        yield _note(step, message, f"{spent:,} of {calls.named(cap)}", f"raise {cap.setting}")


def _note(step: Step, message: str, cause: str, help: str) -> Finding:
    evidence = (calls.point_at(step, "usage", cause),)
    return Finding(
        severity="note", layer="model", step=step.number, line=step.line,
        message=message, cause=cause, help=help, evidence=evidence,
    )  # fmt: skip
