"""The input and the output cap together are larger than the window.

## What it finds

A request that fits only if the reply stays short. With a window of 8,000 tokens and `max_tokens` 2,000, the input may
take 6,000. Above that, some servers refuse the request, some end the reply when the window is full, and some discard
the start of the prompt.

The window must be known: from the request, from the server, or from `windows` in the configuration. Calls that were
in fact refused or cut are left to the rules for those.

## Severity

Note when the reply finished all the same. Warning when the recording does not show that it did, or when the input
alone is too large and the server reported no count.

## What to do

Lower the cap, shorten the input or raise the window. `unsilent budget` does the sum.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import model_key
from unsilent.model import Finding, Limit, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._headroom import input_overflows, overcommitment, unharmed_calls


def check(ledger: Ledger) -> Iterator[Finding]:
    over = [(step, limits) for step in unharmed_calls(ledger) if (limits := overcommitment(ledger, step))]
    for group in calls.grouped(over, lambda pair: (model_key(pair[0]), pair[1])):
        step, (window, cap) = max(group, key=lambda pair: ledger.reading(pair[0]).size)
        yield _finding(ledger, step, window, cap, [step for step, _ in group])


def _finding(ledger: Ledger, step: Step, window: Limit, cap: Limit | None, steps: list[Step]) -> Finding:
    reading = ledger.reading(step)
    size, room = reading.size, window.value - reading.size
    given = f"{'' if size == reading.reported else 'about '}{size:,} tokens of input"
    harmless = calls.reply_of(step).stop == "finished" and not input_overflows(reading)
    help = calls.window_remedy(step, size + (cap.value if cap else 0))
    if cap and not input_overflows(reading):
        message = f"{given} plus {cap.value:,} for output exceed the window of {window.value:,}"
        left = max(window.value - cap.value, 0)
        cause = f"a window of {calls.named(window)} less {cap.setting}={cap.value} leaves {left:,} for input"
        if room > 0:
            cause += "; the reply was short enough this time" if harmless else ""
            help = f"lower {cap.setting} to {room}, or {help}"
    else:
        message = f"{given} exceed the window of {window.value:,}"
        cause = f"the window is {calls.named(window)}, and the server did not report how much it read"
    return Finding(
        severity="note" if harmless else "warning",
        layer="model",
        step=step.number,
        line=step.line,
        message=message,
        cause=cause + calls.recurrence(steps),
        help=help,
        evidence=(calls.point_at(step, "request", given),),
        ledger=(ledger.request_stage(step), ledger.read_stage(step)),
    )
