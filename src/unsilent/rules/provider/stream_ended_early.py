"""A streamed reply just ends, with no stop reason and no end marker.

## What it finds

A stream that a server or a proxy closed in the middle. The OpenAI, Anthropic, Gemini and Ollama SDKs raise nothing when
the connection closes cleanly, so the fragment passes for the whole answer. A stream with either a reason or a marker
is whole, and one that the program stopped reading is not reported.

A log cannot show who closed the stream. If yours stops writing when the client stops reading, turn this rule off.

## Severity

Warning, or a note when the program asked again.

## What to do

Treat a stream without a stop reason as failed, and send the request again. If it ends after the same time in each case,
look for a proxy's time-out.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.provider import _replies as replies
from unsilent.story.course import lasted
from unsilent.text.local_time import duration
from unsilent.text.phrasing import counted, tail
from unsilent.threads import reply_of

_HELP = "treat a stream with no stop reason as failed and ask again; look for a time-out in a proxy on the way"


def check(ledger: Ledger) -> Iterator[Finding]:
    ended = (step for step in calls.answered(ledger) if calls.ended_early(step))
    yield from replies.findings(ledger, ended, "warning", _describe, _HELP, "external")


def _describe(step: Step) -> tuple[str, str, str]:
    reply, written = reply_of(step), replies.words_of(step)
    if reply and reply.tool_calls:
        written, place = reply.tool_calls[-1].arguments, f"in a call to {reply.tool_calls[-1].name}"
    else:
        place = f"after {counted(len(written), 'character')}" if written else "before any answer"
    cause = "it has no stop reason and no end marker"
    cause += f", and closed after {duration(seconds)}" if (seconds := lasted(step)) else ""
    cause += f'; it ends "{tail(written, 60)}"' if written else ""
    return f"the model's stream just ends, {place}", cause, tail(written) or "nothing"
