"""What the rules about stated facts share."""

from collections.abc import Iterator, Sequence

from unsilent.ledger import Ledger
from unsilent.ledger.tasks import Arrival
from unsilent.model import Evidence, Finding, Severity
from unsilent.story import Action, Speech, Story, stories_of
from unsilent.story.facts import fact_claims
from unsilent.story.verdicts import Claim, Verdict
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import first_few

_MAX_CITED = 5
_MAX_LOOKED_BACK = 60


def claims_of(ledger: Ledger, kind: str, verdict: Verdict) -> Iterator[tuple[Story, list[Claim]]]:
    for story in stories_of(ledger):
        if found := [claim for claim in fact_claims(story) if (claim.kind, claim.verdict) == (kind, verdict)]:
            yield story, found


def is_cut(ledger: Ledger, action: Action) -> bool:
    """The model was shown only a part: a marker says so, the ledger counted it, or the JSON breaks off."""
    text = action.result or ""
    if action.arrival in ledger.shared(_counted_cuts) or ledger.markers.find(text):
        return True
    return text.startswith(('{"', '[{"', "[\n", "{\n")) and text.rstrip()[-1:] not in "]}" and parsed(text) is None


def _counted_cuts(ledger: Ledger) -> set[Arrival]:
    cuts = [found for found in ledger.shortfalls if found.how in ("dropped", "shortened", "fitted", "unit")]
    places = {(delivery.place.step, delivery.place.path) for found in cuts for delivery in found.deliveries}
    sources = {source.arrival for found in cuts for source in found.sources}
    return {arrival for arrival in ledger.explained if arrival in sources or (arrival.call, arrival.path) in places}


def cut_before(ledger: Ledger, story: Story, speech: Speech, about: Action | None = None) -> Action | None:
    """The cut result that a reply is made from."""
    recent = story.moments[max(0, speech.position - _MAX_LOOKED_BACK) : speech.position]
    results = [moment for moment in reversed(recent) if isinstance(moment, Action) and moment.turn == speech.turn]
    return next((action for action in ([about] if about else results) if is_cut(ledger, action)), None)


def some_of(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return first_few(distinct, 3 if len(distinct) <= 3 else 2)


def finding(severity: Severity, claims: Sequence[Claim], *, message: str, cause: str, help: str) -> Finding:
    first = claims[0]
    evidence: list[Evidence] = []
    for claim in claims[:_MAX_CITED]:
        evidence.append(claim.speech.evidence(claim.words))
        if claim.action:
            evidence += [
                claim.action.evidence(claim.excerpt or claim.action.result or ""),
                claim.action.call_evidence(),
            ]
    return Finding(
        severity=severity,
        layer="model",
        step=first.speech.step.number,
        line=first.speech.step.line,
        message=message,
        cause=cause,
        help=help,
        tool=first.action.tool if first.action else None,
        evidence=tuple(dict.fromkeys(evidence)),
    )
