"""The limits that applied to this run.

## What it finds

Every window, output cap and top-k that the recording, the configuration or the table of hosted models gives. There is
one note for a run, and none if no limit is known. A window from the table is a hint: tiers and resellers differ.

## Severity

Note.

## What to do

Check that they are the limits you meant. Give a local server's window under `windows` in the configuration.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._window_words import ignored_num_ctx

SHOWN = 6


def check(ledger: Ledger) -> Iterator[Finding]:
    first_seen: dict[str, Step] = {}
    for step in ledger.run.steps:
        for limit in _limits(ledger, step):
            first_seen.setdefault(limit, step)
    if not first_seen:
        return
    limits, first = list(first_seen)[:SHOWN], next(iter(first_seen.values()))
    more = f", and {len(first_seen) - SHOWN} more" if len(first_seen) > SHOWN else ""
    yield Finding(
        severity="note",
        layer="model",
        step=first.number,
        line=first.line,
        message=f"limits in force: {', '.join(limits)}{more}",
        evidence=tuple(calls.point_at(first_seen[limit], "request", limit) for limit in limits),
    )


def _limits(ledger: Ledger, step: Step) -> Iterator[str]:
    yield from (str(limit) for limit in step.limits if "context_window" not in limit.setting)  # its call has that
    if step.top_k and all(limit.value != step.top_k for limit in step.limits):
        yield f"top-k {step.top_k:,}" + (f" ({step.name})" if step.name else "")
    if step.kind != "model":
        return
    request, window = calls.request_of(step), ledger.reading(step).window
    if window and not (request.from_transcript and ledger.reading(step).window_is_hint):
        yield f"a window of {calls.named(window)}"
    if ignored := ignored_num_ctx(step):
        yield f"not num_ctx {ignored:,} (Ollama ignores it on /v1)"
    elif request.window and request.window != window:
        yield f"an assumed window of {calls.named(request.window)}"
    if request.output_cap and request.output_cap.value > 0:
        yield f"output up to {calls.named(request.output_cap)}"
