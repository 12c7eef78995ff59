"""The model said how many records there are, and the result has another number.

## What it finds

A count such as "you have 7 orders" or 共 7 笔 that is not the number of records in the result, nor the total that the
result states. Also "11 are available" against the records so flagged, and 47 told as a flat 50.

Not reported: "about 50", a count that the question or the reply narrows to some of the records, and a count of a result
that was cut, which the `loss` rules report. Results of more than 200,000 characters are not counted.

## Severity

A warning.

## What to do

Models count badly. Have the tool return the count, and filter by a parameter and not in the model.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._facts import claims_of, cut_before, finding
from unsilent.text.phrasing import head


def check(ledger: Ledger) -> Iterator[Finding]:
    for story, claims in claims_of(ledger, "count", "contradicted"):
        whole = [claim for claim in claims if not (claim.action and claim.action.arrival in ledger.explained)]
        if found := [claim for claim in whole if not cut_before(ledger, story, claim.speech)]:
            yield finding(
                "warning",
                found,
                message=found[0].reason,
                cause=f'the model was shown the whole result, and said "{head(found[0].words)}"',
                help="have the tool return the count, and filter by a parameter and not in the model",
            )
