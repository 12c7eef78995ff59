"""How close the calls that lost nothing came to their limits."""

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import Reading, model_key
from unsilent.model import Limit, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._cut_replies import is_cut


def unharmed_calls(ledger: Ledger) -> list[Step]:
    """Once a model's limit has done harm in a run, that finding says all there is to say about it."""
    return ledger.shared(_unharmed_calls)


def _unharmed_calls(ledger: Ledger) -> list[Step]:
    steps = ledger.run.calls
    harmed = {model_key(step) for step in steps if step.failure or ledger.reading(step).cut or is_cut(ledger, step)}
    return [step for step in steps if model_key(step) not in harmed]


def input_overflows(reading: Reading) -> bool:
    """No tokenizer could fit the input, and the server did not say how much of it was read."""
    return reading.reported is None and reading.window is not None and reading.count.least > reading.window.value


def overcommitment(ledger: Ledger, step: Step) -> tuple[Limit, Limit | None] | None:
    """The known window and the output cap, if the input does not fit between them."""
    reading, cap = ledger.reading(step), calls.request_of(step).output_cap
    if reading.window is None or reading.window_is_hint:
        return None
    if cap is None or cap.value <= 0:
        return (reading.window, None) if input_overflows(reading) else None
    return (reading.window, cap) if reading.size + cap.value > reading.window.value else None
