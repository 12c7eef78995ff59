"""The model said that it had done something, and called no tool that does it.

## What it finds
An answer says that something was sent, cancelled, refunded, booked or the like, by an agent that has tools, and no call
could have done it. It is left alone when a result, the user or pasted context says that it was so already, and when a
script or a tool of unknown purpose ran. A claim that does not say who did it counts only if the user asked for it. The
recording must hold the whole conversation, and the claim must come within its first 60 calls.

## Severity
A warning: your program may have done it outside the recording.

## What to do
If the agent has no tool for it, say so in its instructions. If it has one, check in code that the tool was called
before such an answer goes out.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._status import finding, once_each, tellings
from unsilent.story.status.doings import claims_without_a_call
from unsilent.text.phrasing import listed

_NAMED_TOOLS = 4


def check(ledger: Ledger) -> Iterator[Finding]:
    told = ((telling, claim) for telling in tellings(ledger) for claim in claims_without_a_call(telling))
    for telling, claim in once_each(told):
        tools = list(dict.fromkeys(action.tool for action in telling.earlier))
        named = [*tools[:_NAMED_TOOLS], *["others"] * (len(tools) > _NAMED_TOOLS)]
        yield finding(
            claim,
            "warning",
            "the model reported an action that no call performed",
            cause=f"until then it had called only {listed(named)}" if tools else "until then it had called no tool",
            help="tell the model which actions it has no tool for, and check in code that the call was made before "
            "such an answer goes out",
        )
