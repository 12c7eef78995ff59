"""The reply's JSON is valid, but stands in a fence, in prose or after the model's reasoning.

## What it finds

A reply that should be JSON alone, and that a plain parser refuses because of what is around the JSON.

## Severity

Error when the program then failed to parse it. Warning when a setting such as `response_format` asked for JSON, when
a parse error was logged, or when the model was asked again in vain. Many programs strip fences, so otherwise it is a
note if the prompt asks for JSON and nothing else, and is not reported if it does not.

## What to do

Take the JSON out of the reply before parsing it, or ask with a schema. For `<think>`, turn on the server's reasoning
parser.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.parse._json_replies import bad_replies, finding, worst_of

_PLACES = {"fenced": "in a code fence", "prose": "among other text", "bare": "after the model's reasoning"}


def check(ledger: Ledger) -> Iterator[Finding]:
    if not (replies := bad_replies(ledger, "wrapped")):
        return
    bad, _ = worst_of(ledger, replies)
    help = "take the JSON out of the reply before parsing it, as `unsilent.guards.parse_json` does"
    if bad.found.after_thinking:
        help += ", or start the server with its reasoning parser (--reasoning-parser in vLLM and SGLang)"
    elif bad.setting:
        help += f"; this server or model does not enforce {bad.setting}"
    cause = f"the JSON itself is valid, and starts at character {bad.found.start + 1:,}"
    yield finding(ledger, replies, f"the reply's JSON stands {_PLACES[bad.found.place]}", cause, help)
