"""Whether a request is the tail of a longer history, and what cut it."""

from unsilent.ledger import Ledger
from unsilent.model import Message, Step
from unsilent.rules._calls import request_of
from unsilent.rules.history._verdicts import is_whole
from unsilent.rules.loss._settings import seen_to_cut
from unsilent.text.phrasing import counted


def talk_in(call: Step) -> list[Message]:
    return [message for message in request_of(call).messages if message.role != "system"]


def request_before(ledger: Ledger, call: Step) -> Step | None:
    return next((c for c in reversed(ledger.thread_of(call).calls) if c.number < call.number and is_whole(c)), None)


def window_words(ledger: Ledger, call: Step, kept: int) -> str:
    setting = seen_to_cut(ledger, call)
    last = "message" if kept == 1 else counted(kept, "message")
    return f"{setting or 'a window'} keeps only the last {last}"
