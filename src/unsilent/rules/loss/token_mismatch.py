"""The server's token count and ours are more than 30% apart.

## What it finds

A request for which we have an exact or calibrated count, and the server reports far more or far less, with none of the
signs of a cut that `window-cut` looks for. Within 10% two counts agree. Between 10% and 30%, templates, routers and
tool definitions explain the gap. Beyond that something is miscounted or lost, and the note says which is likelier.

## Severity

Note.

## What to do

If loss is likelier, find the server's window and give it under `windows` in the configuration. If miscounting is, name
the model's tokenizer under `tokenizers`, and check that the recording includes cached tokens.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import Reading, model_key
from unsilent.ledger.reconcile.reading import DISAGREES
from unsilent.ledger.reconcile.servers import overflow_of
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls

SMALLEST_GAP = 200
"""Templates alone account for fewer tokens than this."""
_NAME_THE_TOKENIZER = "name the model's tokenizer under `tokenizers` in the configuration"


def check(ledger: Ledger) -> Iterator[Finding]:
    answered = calls.answered(ledger)
    already_cut = {model_key(step) for step in answered if ledger.reading(step).cut}
    apart = [step for step in answered if model_key(step) not in already_cut and _gap(ledger.reading(step))]
    for steps in calls.grouped(apart, model_key):
        yield _finding(ledger, max(steps, key=lambda step: abs(_gap(ledger.reading(step)))), steps)


def _gap(reading: Reading) -> float:
    """By what share the reported count is off, or 0 if that says nothing."""
    if reading.reported is None or not reading.countable or not reading.is_in_doubt or reading.basis == "estimate":
        return 0
    gap = reading.reported - reading.sent
    # Thinking and tool definitions are billed in ways that the text does not show.
    explained = gap > 0 and reading.reported <= reading.count.most
    return 0 if explained or abs(gap) < max(SMALLEST_GAP, DISAGREES * reading.sent) else gap / reading.sent


def _explanation(step: Step, reading: Reading, reported: int) -> tuple[str, str, str]:
    """What is likelier, why, and what to do."""
    if reported > reading.sent:
        why = "a higher count is never a loss: the tokenizer is another, or the server adds text that is not recorded"
        return "miscounting", why, _NAME_THE_TOKENIZER
    if reading.miscount:
        return "miscounting", reading.miscount, "check how the gateway or instrumentation fills in usage"
    if overflow_of(step) == "refuses":
        why = "this endpoint refuses a request that does not fit, and does not cut it"
        return "miscounting", why, "check that the recorded count includes cached tokens"
    if reported >= reading.count.least:
        return "miscounting", "another tokenizer could give this count, as when a router switches", _NAME_THE_TOKENIZER
    why = f"the request cannot take fewer than {reading.count.least:,} tokens"
    return "loss", why, "find the server's window and give it under `windows` in the configuration"


def _finding(ledger: Ledger, step: Step, steps: list[Step]) -> Finding:
    reading = ledger.reading(step)
    reported = reading.reported or 0
    likelier, why, help = _explanation(step, reading, reported)
    return Finding(
        severity="note",
        layer="model",
        step=step.number,
        line=step.line,
        message=f"the server reports {reported:,} input tokens where we count {reading.sent:,}: {likelier} is likelier",
        cause=f"the count is {abs(_gap(reading)):.0%} off our {reading.basis} one; {why}{calls.recurrence(steps)}",
        help=help,
        evidence=(calls.input_evidence(step, reported),),
        ledger=(ledger.request_stage(step), ledger.read_stage(step)),
    )
