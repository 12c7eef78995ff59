"""The reply is valid JSON of the wrong shape.

## What it finds

A missing field, a wrong type or a value that is not allowed, by the schema in `response_format`, `text.format`,
`output_config.format`, `format` or `responseSchema`, or by that of a tool that the request forces. With no schema in
the request, it goes by the validation error or `KeyError` that follows. Schemas are checked as in `invalid-arguments`;
one that is malformed is passed over.

## Severity

Error when the program then failed. Otherwise a warning; a note for an extra field, or when a retry worked.

## What to do

Turn on strict schemas where the server has them. Validate the reply, and send the error back for one more try.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.parse._json_replies import bad_replies, finding, worst_of

_HELP = "send the schema with strict mode on, validate the reply, and on an error send it back and ask once more"


def check(ledger: Ledger) -> Iterator[Finding]:
    if replies := bad_replies(ledger, "shape"):
        bad, _ = worst_of(ledger, replies)
        yield finding(ledger, replies, "the reply's JSON has the wrong shape", bad.breach, _HELP)
