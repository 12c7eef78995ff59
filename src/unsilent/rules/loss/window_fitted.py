"""A framework dropped records to fit the window that it believes the model has.

## What it finds
Records went missing from one end, the trace names the window that the framework assumed, and the request was filled
up to it. LlamaIndex's `OpenAILike` assumes 3,900 tokens whatever the model has.

## Severity
As for `records-dropped`.

## What to do
Tell the framework the model's real window. If the records do not fit that either, use a mode that reads them in
batches, such as LlamaIndex's `response_mode="compact"`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loss._shortfalls import also_in, between, finding, saw, worst_of_each


def check(ledger: Ledger) -> Iterator[Finding]:
    for found, more in worst_of_each(ledger, "fitted"):
        if window := found.remnant.assumed_window:
            yield finding(
                ledger,
                found,
                "window",
                message=saw(found),
                cause=f"cut to fit {window.setting}={window.value}, the window that the framework assumes, "
                f"{between(ledger, found)}{also_in(more, 'more task')}",
                help=f"set {window.setting} to the model's real window, or read the records in batches "
                '(in LlamaIndex, response_mode="compact" rather than "simple_summarize")',
            )
