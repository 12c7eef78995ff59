"""A reply that should be JSON is not.

## What it finds

A reply that does not parse, with the reason and the place: single quotes, a trailing comma, a comment, a raw line
break, full-width punctuation, brackets that never close, or no JSON at all. JSON counts as wanted when a setting such
as `response_format` or the prompt asks for it, or when the program then fails to parse the reply. A reply that a
limit cut is reported by `output-cut`.

## Severity

Error when the program then failed. Warning when a setting asked for JSON, when a parse error was logged, or when the
model was asked again in vain. Otherwise a note, also when a retry worked.

## What to do

Ask with a schema, so that the server constrains the reply. On a parse error, send the error back and ask once more.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.parse._json_replies import bad_replies, finding, worst_of


def check(ledger: Ledger) -> Iterator[Finding]:
    if not (replies := bad_replies(ledger, "invalid")):
        return
    bad, _ = worst_of(ledger, replies)
    found, what = bad.found, f"the arguments to {bad.action.tool} are" if bad.action else "the reply is"
    message = "the reply holds no JSON" if found.place == "absent" else f"{what} not valid JSON"
    cause = "" if found.state == "absent" else f"{found.problem}, at character {found.problem_at + 1:,}"
    help = "ask with a JSON schema in response_format, and on a parse error send the error back and ask once more"
    if bad.setting:
        help = f"check that this server and model enforce {bad.setting}, and on a parse error ask once more"
    yield finding(ledger, replies, message, cause, help, found.problem_at)
