"""One message of the user's is too long for the model, whatever else is sent.

## What it finds

A user's message that by itself takes four fifths of the window or more, or that is most of a request which the server
refused as too large. No trimming of the history can make it fit. A message that the program built from recorded
documents or results is not the user's own, and is left to the rules about losses, under which this finding is shown.

## Severity

Warning when the request was refused, and no later one went through. Otherwise a note.

## What to do

Count the input's tokens where it comes in. Refuse it with a clear message, or split it and work on the parts.
"""

from collections.abc import Iterator

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.ledger.questions import is_labelled
from unsilent.ledger.reconcile.counting import characters
from unsilent.ledger.tasks import Arrival
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.input._misses import failure_evidence
from unsilent.rules.loss.window_refused import numbers_in
from unsilent.story.course import kind_of
from unsilent.text.phrasing import head

_MIN_CHARS = 500
_MOST = 0.8
_QUOTED_CHARS = 60
_TOO_LARGE = ("context-overflow", "too-large")


def check(ledger: Ledger) -> Iterator[Finding]:
    asked = (task.asked for task in ledger.tasks if task.asked and len(task.asked.message.text) >= _MIN_CHARS)
    found = [finding for arrival in asked if (finding := _finding(ledger, arrival))]
    yield from sorted(found, key=lambda finding: finding.severity == "note")[:1]


def _finding(ledger: Ledger, asked: Arrival) -> Finding | None:
    step, text = _first_judged(ledger, asked.call), asked.message.text
    reading = ledger.reading(step)
    if not (step.failure or reading.cut or (reading.window and reading.reaches(calls.NEAR * reading.window.value))):
        return None
    kind = kind_of_error(step.failure.message, step.failure.status) if step.failure else None
    is_refused = kind is not None and kind.name in _TOO_LARGE
    stated = numbers_in(step.failure) if step.failure and is_refused else {}
    share = min(1.0, len(text) / max(1, characters(calls.request_of(step))))
    tokens = round(share * (stated.get("input") or reading.size))
    is_trusted = reading.window and not (is_refused and reading.window_is_hint)
    window = stated.get("window") or (reading.window.value if reading.window and is_trusted else 0)
    window = window or (reading.cut.limit or 0 if reading.cut else 0)
    fills = tokens >= calls.NEAR * window if window else is_refused and share >= _MOST
    if not (fills or (kind and kind.name == "too-large" and share >= _MOST)) or _is_built(ledger, asked):
        return None
    later = [call for call in calls.calls_after(ledger, step) if call.thread == step.thread or call.failure is None]
    is_open = is_refused and all(call.failure for call in later)
    refused = [call for call in (step, *later) if is_refused and call.failure]
    size = f"takes {tokens / window:.0%} of the window" if fills and window else "is more than the server accepts"
    return Finding(
        severity="warning" if is_open else "note",
        layer="input",
        step=step.number,
        line=step.line,
        message=f"the user's message alone {size}",
        cause=f"it has {len(text):,} characters, about {tokens:,} tokens"
        + (f", and the window is {window:,}" if fills and window else ""),
        help="count the input's tokens where it comes in, and refuse or split it; trimming the history cannot help",
        evidence=(calls.point_at(step, asked.path, head(text)), *map(failure_evidence, refused)),
    )


def _first_judged(ledger: Ledger, first: Step) -> Step:
    """A try that met a busy server says nothing about the request's size."""
    tries = (call for call in (first, *calls.calls_after(ledger, first)) if call.request == first.request)
    return next((call for call in tries if not (kind := kind_of(call)) or kind.retry != "yes"), first)


def _is_built(ledger: Ledger, asked: Arrival) -> bool:
    text = asked.message.text
    earlier = [step for step in ledger.run.steps[: asked.call.number - 1] if step.layer != "input"]
    if any(step.kind in ("source", "stage", "retrieval", "tool") for step in earlier if step.output or step.documents):
        texts = [part for step in earlier for part in (step.output or "", *(each.text for each in step.documents))]
        if not any(step.kind == "model" for step in earlier) or any(t and t[:_QUOTED_CHARS] in text for t in texts):
            return True
    return is_labelled(text)
