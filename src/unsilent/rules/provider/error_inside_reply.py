"""The model's server answered with status 200, and reported an error in the body.

## What it finds

An `error` object in a response or in the middle of a stream, and a stop reason that means failure, such as `error`,
`abort`, `MALFORMED_FUNCTION_CALL` or `insufficient_system_resource`. Several SDKs raise nothing for these, and LiteLLM
turns such a reason into `stop`. Monitoring by status sees a success.

## Severity

Error when the run ends there or the reply was used. Note when a later call did the job.

## What to do

Check each response and each chunk for `error`, and the stop reason, before you use the text.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.provider import _replies as replies
from unsilent.rules.provider._requests import server_of, setbacks
from unsilent.story.course import error_of, kind_of
from unsilent.text.phrasing import counted, head

_CHECK = "check the body, each chunk and the stop reason for an error before you use a reply"


def check(ledger: Ledger) -> Iterator[Finding]:
    for setback in setbacks(ledger, "inside"):
        step, kind = setback.step, kind_of(setback.step)
        where = "the stream" if calls.request_of(step).streamed else "the body"
        written = len(replies.words_of(step))
        where += f", after {counted(written, 'character')} of the answer" if written else ""
        message = f"{server_of(step)} answered {setback.failure.status} with an error inside: "
        cause = f'the error is "{head(error_of(step), 200)}", in {where}'
        help = f"{_CHECK}; {kind.next}" if kind and not kind.vague else _CHECK
        yield setback.finding(message + head(setback.failure.message, 100), cause, help)
    failed = (step for step in calls.answered(ledger) if calls.reply_of(step).stop == "failed")
    # Only its caller cancels a background response.
    yield from replies.findings(ledger, (s for s in failed if _reason(s) != "cancelled"), "error", _describe, _CHECK)


def _reason(step: Step) -> str:
    return calls.reply_of(step).raw_stop or "an error"


def _describe(step: Step) -> tuple[str, str, str]:
    message = f"the model's reply ended in a failure: {_reason(step)}"
    return message, "the call itself succeeded, and only the stop reason says so", _reason(step)
