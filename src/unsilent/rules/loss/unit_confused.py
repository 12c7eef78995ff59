"""A limit in tokens was applied to characters or bytes, or the reverse.

## What it finds
Data was cut at exactly the number of a limit that the trace states, but in another unit. The limit may be a tool's
argument (`max_tokens=2000`, and 2,000 characters arrive), the request's window or output cap, or a marker's figure.

English runs to about 5 characters a token and JSON to about 2.4, so a token limit applied to characters throws away
most of the room. The reverse lets through several times what was meant. When the trace states no such limit,
`records-dropped` reports the cut and mentions this cause.

## Severity
As for `records-dropped`.

## What to do
Count in the limit's own unit: a tokenizer for tokens, `len(text)` for characters, `len(text.encode())` for bytes.
`unsilent budget` says how many records fit a window.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loss._shortfalls import also_in, between, finding, saw, worst_of_each
from unsilent.text.tokens import estimate_tokens


def check(ledger: Ledger) -> Iterator[Finding]:
    for found, more in worst_of_each(ledger, "unit"):
        if not found.remnant.confused_with:
            continue
        limit, meant = found.remnant.confused_with
        left = found.remnant.text
        if meant == "tokens":
            applied = found.remnant.cap.unit if found.remnant.cap else "characters"
            size = f"exactly {limit.value:,} {applied} (only about {estimate_tokens(left):,} tokens)"
            help = f"count tokens where {limit.value} is applied; a slice or len() counts {applied}"
        else:
            applied = "tokens"
            size = f"about {limit.value:,} tokens ({len(left):,} characters)"
            help = f"count {meant} where {limit.value} is applied, or rename the setting to say tokens"
        yield finding(
            ledger,
            found,
            "unit",
            message=f"a limit in {meant} was applied to {applied}: {saw(found)}",
            cause=f"{limit.setting} says {limit.value:,} {meant}, and the text was cut at {size}, "
            f"{between(ledger, found)}{also_in(more, 'more task')}",
            help=help,
        )
