"""How close the calls that lost nothing came to their limits."""

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import model_key
from unsilent.model import Limit, Step
from unsilent.rules.loss import _calls as calls
from unsilent.rules.loss._cut_replies import is_cut


def unharmed_calls(ledger: Ledger) -> list[Step]:
    """Once a model's limit has done harm in a run, that finding says all there is to say about it."""
    steps = ledger.run.calls
    harmed = {model_key(step) for step in steps if step.failure or ledger.reading(step).cut or is_cut(ledger, step)}
    return [step for step in steps if model_key(step) not in harmed]


def overcommitment(ledger: Ledger, step: Step) -> tuple[Limit, Limit] | None:
    """The known window and the output cap, if the input does not fit between them."""
    reading, cap = ledger.reading(step), calls.request_of(step).output_cap
    if reading.window is None or reading.window_is_hint or cap is None or cap.value <= 0:
        return None
    return (reading.window, cap) if reading.size + cap.value > reading.window.value else None
