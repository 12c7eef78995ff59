"""The run made calls that are hard to undo.

## What it finds

[High-risk calls](audit.md#what-is-high-risk) that did not fail: deleting data, force-pushing, sending messages out,
moving money, booking, cancelling and publishing. It says whether the recording shows an approval. The `[risk]` table of
the [configuration](configuration.md#high-risk-calls) adds and exempts tools and commands.

## Severity

Note, once for a run: such a call is usually the agent's job.

## What to do

Where no approval is shown and one is wanted, ask before the tool runs. `unsilent audit` lists these calls across runs.
"""

from collections import Counter
from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import cited, named
from unsilent.story.risks import DOES, RiskyCall, risky_calls
from unsilent.text.phrasing import counted

_ALLOWED = {"approved": "approved", "confirmed": "confirmed by the user", "ordered": "asked for by the user"}
_UNSEEN = "with no approval seen"
_MOST_NAMED = 3


def check(ledger: Ledger) -> Iterator[Finding]:
    calls = [call for call in risky_calls(ledger) if call.result in ("ok", "unknown")]
    calls = [call for call in calls if call.approval.state not in ("denied", "changed") and call.risk != "gated"]
    if not calls:
        return
    calls.sort(key=lambda call: call.approval.state in _ALLOWED)
    first, unseen = calls[0], sum(call.approval.state not in _ALLOWED for call in calls)
    kinds = Counter(map(_described, calls))
    told = [text if times == 1 else f"{text} ({times:,} times)" for text, times in kinds.items()]
    more = [f"and {len(told) - _MOST_NAMED:,} more"] * (len(told) > _MOST_NAMED)
    summary = f"{unseen:,} {_UNSEEN}" if unseen else "all approved or asked for"
    yield Finding(
        severity="note",
        layer="tool",
        step=first.action.step.number,
        line=first.action.step.line,
        message=f"{counted(len(calls), 'high-risk call')}, {summary}" if calls[1:] else told[0],
        cause="; ".join(told[:_MOST_NAMED] + more) if calls[1:] else "",
        help="if a person should decide, ask before the tool runs; else exempt it under [risk]" if unseen else "",
        tool=first.action.tool or None,
        evidence=cited([call.action for call in calls]),
    )


def _described(call: RiskyCall) -> str:
    return f"{named(call.action)} {DOES[call.risk]}, {_ALLOWED.get(call.approval.state, _UNSEEN)}"
