"""The model took a value from the wrong record or the wrong field, or may have changed its currency.

## What it finds

A price, a quantity or a status that the reply gives for a record, and that the result has not there but in another
record, or in another field of the same one: the credit limit told as the balance.

Also an amount that keeps its number and changes its currency: 120 USD told as 120 元. A sign that may mean either, as
`¥` or `$`, is left alone. So is a reply that speaks of converting, and one where it or the question names the
result's currency.

A value that is merely different is not reported, since it may have been worked out. Results of more than 200,000
characters are not taken apart.

## Severity

A warning. A changed currency is a note: the trace cannot rule out a conversion, or a field in a currency of its own.

## What to do

Return fewer records and fields, give the fields names that cannot be confused, and have the model quote the raw field.
Write each amount with its currency, as `"120 USD"`, and convert in a tool.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._facts import claims_of, finding
from unsilent.text.phrasing import head


def check(ledger: Ledger) -> Iterator[Finding]:
    for _, claims in claims_of(ledger, "value", "contradicted"):
        yield finding(
            "warning",
            claims,
            message=f'the model misread a result: "{head(claims[0].words)}"',
            cause=claims[0].reason,
            help="return fewer records and fields, name the fields plainly, and have the model quote the raw field",
        )
    for _, claims in claims_of(ledger, "currency", "guess"):
        yield finding(
            "note",
            claims,
            message=f'the model may have changed the currency of an amount: "{head(claims[0].words)}"',
            cause=claims[0].reason,
            help="write each amount with its currency, and have a tool do any conversion",
        )
