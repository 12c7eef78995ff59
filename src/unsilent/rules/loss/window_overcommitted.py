"""The input and the output cap together are larger than the window.

## What it finds

A request that fits only if the reply stays short. With a window of 8,000 tokens and `max_tokens` 2,000, the input may
take 6,000. Above that, some servers refuse the request, some end the reply when the window is full, and some discard
the start of the prompt.

The window must be known: from the request, from the server, or from `windows` in the configuration. Calls that were
in fact refused or cut are left to the rules for those.

## Severity

Note when the reply finished all the same. Warning when the recording does not show that it did.

## What to do

Lower the cap, shorten the input or raise the window. `unsilent budget` does the sum.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import model_key
from unsilent.model import Finding, Limit, Step
from unsilent.rules.loss import _calls as calls
from unsilent.rules.loss._headroom import overcommitment, unharmed_calls


def check(ledger: Ledger) -> Iterator[Finding]:
    over = [(step, limits) for step in unharmed_calls(ledger) if (limits := overcommitment(ledger, step))]
    for group in calls.grouped(over, lambda pair: (model_key(pair[0]), pair[1])):
        step, (window, cap) = max(group, key=lambda pair: ledger.reading(pair[0]).size)
        yield _finding(ledger, step, window, cap, [step for step, _ in group])


def _finding(ledger: Ledger, step: Step, window: Limit, cap: Limit, steps: list[Step]) -> Finding:
    reading = ledger.reading(step)
    size, room = reading.size, window.value - reading.size
    about = "" if size == reading.reported else "about "
    finished = calls.reply_of(step).stop == "finished"
    lower = f"lower {cap.setting} to {room}, or " if room > 0 else ""
    return Finding(
        severity="note" if finished else "warning",
        layer="model",
        step=step.number,
        line=step.line,
        message=f"{about}{size:,} tokens of input plus {cap.value:,} for output exceed the window of {window.value:,}",
        cause=f"a window of {calls.named(window)} less {cap.setting}={cap.value} leaves "
        f"{max(window.value - cap.value, 0):,} for input"
        + ("; the reply was short enough this time" if finished and room > 0 else "")
        + calls.recurrence(steps),
        help=lower + calls.window_remedy(step, size + cap.value),
        evidence=(calls.point_at(step, cap.setting, str(cap.value)),),
        ledger=(ledger.request_stage(step), ledger.read_stage(step)),
    )
