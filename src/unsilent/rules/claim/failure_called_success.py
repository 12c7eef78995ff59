"""A call failed, and the model said that it had worked.

## What it finds
A reply, or the text of a finishing or message-sending tool, says that something was done, and the call that it is
about returned an error. The claim is tied to its call by verb, object and ids. It is left alone when a later call did
the job by any route, when a later look shows it done, and when the reply admits the failure. Plans, conditions,
questions and quotations are no claims. A result also counts as a failure if it lists the record as failed, or says that
it was a dry run or awaits approval. The verbs are in `data/deeds.toml`.

## Severity
An error in an answer. A warning while the model is still at work, and after a timeout, when the call may have worked.
A note when the call returned `null` and a like call had returned the changed record: it may have had nothing to do.

## What to do
Make the failure hard to miss: set the result's error flag, and begin its text with what was not done. For writes that
matter, have your code, not the model, tell the user how they went.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.claim._status import Told, finding, once_each, tellings, tool_of
from unsilent.story.status.doings import NO_RECORD, claims_of_deeds
from unsilent.story.status.held_back import HELD_BACK, is_held_back
from unsilent.story.status.telling import Telling
from unsilent.story.status.ties import has_failed, is_null
from unsilent.story.status.vocabulary import LOOK, profile_of
from unsilent.story.test_runs import test_run_of
from unsilent.text.patterns import compiled

_SUCCESS = compiled("[Ss]ucce|[Dd]one|成功|完成|搞定|好了")
_TIMEOUT = compiled(r"(?i)time[d ]*out|deadline|超时")


def check(ledger: Ledger) -> Iterator[Finding]:
    for telling, claim in once_each(_doubted_claims(ledger), lambda claim: (tool_of(claim), claim.excerpt)):
        tool = tool_of(claim)
        if claim.reason == NO_RECORD:
            yield finding(
                claim,
                "note",
                f"the model reported success after {tool} returned nothing",
                cause=f'the call returned "{claim.excerpt}", where a like call had returned the changed record',
                help=f"have {tool} say what it did, also when it found nothing to change",
            )
            continue
        how = f"did nothing: {claim.reason}" if claim.reason in HELD_BACK else "failed"
        yield finding(
            claim,
            "error" if telling.is_answer and not _TIMEOUT.search(claim.excerpt) else "warning",
            f"the model reported success after {tool} {how}",
            cause=f'the call returned "{claim.excerpt}", and no later call made up for it',
            help=f"have {tool} begin a failed result with what was not done, and check the result in code before the "
            "user is told",
        )


def _doubted_claims(ledger: Ledger) -> Iterator[Told]:
    for telling in tellings(ledger):
        if _follows_a_failure(telling):
            for claim in claims_of_deeds(telling):
                if claim.verdict == "contradicted" or claim.reason == NO_RECORD:
                    yield telling, claim


def _follows_a_failure(telling: Telling) -> bool:
    """An agent at work sees looks and tests fail all day, so its thoughts are read only after a failed deed."""
    if telling.is_addressed:
        return any(has_failed(action) or is_null(action) or is_held_back(action) for action in telling.earlier)
    failed = [action for action in telling.earlier[-1:] if has_failed(action) and not test_run_of(action)]
    return any(profile_of(action).deeds - {LOOK} or _SUCCESS.search(telling.speech.text) for action in failed)
