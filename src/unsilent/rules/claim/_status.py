"""What the rules about claims of status share."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Severity
from unsilent.story import Action, stories_of
from unsilent.story.results import outcome_of
from unsilent.story.status.telling import Telling, tellings_of
from unsilent.story.verdicts import Claim
from unsilent.text.phrasing import head

Told = tuple[Telling, Claim]


def tellings(ledger: Ledger) -> Iterator[Telling]:
    return (telling for story in stories_of(ledger) for telling in tellings_of(story))


def once_each(told: Iterable[Told], cause: Callable[[Claim], Hashable] = lambda claim: claim.action) -> Iterable[Told]:
    """Of the claims with one cause, the first that stands in an answer, or else the first."""
    chosen: dict[Hashable, Told] = {}
    for telling, claim in told:
        known = chosen.get(cause(claim))
        if known is None or (telling.is_answer and not known[0].is_answer):
            chosen[cause(claim)] = telling, claim
    return chosen.values()


def tool_of(claim: Claim) -> str:
    return claim.action.tool if claim.action and claim.action.tool else "a tool"


def shown(action: Action, excerpt: str = "") -> tuple[Evidence, Evidence]:
    return action.call_evidence(), action.evidence(excerpt or outcome_of(action).excerpt or "(no output)")


def finding(
    claim: Claim, severity: Severity, message: str, *, cause: str, help: str, also: Iterable[Evidence] = ()
) -> Finding:
    speech, action = claim.speech, claim.action
    return Finding(
        severity=severity,
        layer="output",
        step=speech.step.number,
        line=speech.step.line,
        message=message,
        cause=f'it says "{head(claim.words, 120)}"; {cause}',
        help=help,
        tool=(action.tool or None) if action else None,
        evidence=(speech.evidence(claim.words), *(shown(action, claim.excerpt) if action else ()), *also),
    )
