"""What deserves a look at each of the five steps of a reading: timeline, arguments, results, paraphrase, answer."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

from msgspec import Struct

from unsilent.model import Finding
from unsilent.report.digests import TROUBLE, status_of
from unsilent.report.review import Review
from unsilent.story import Action, Given, Speech
from unsilent.story.effects import effect_of
from unsilent.story.verdicts import Claim

Part = Literal["timeline", "arguments", "results", "paraphrase", "answer"]
DOUBT = {"supported": 2, "guess": 5, "contradicted": 9}
_Item = TypeVar("_Item")


class Pair(Struct, frozen=True):
    """A result, and what the model made of it."""

    action: Action | None
    speech: Speech
    claims: tuple[Claim, ...]

    @property
    def doubt(self) -> int:
        of_result = 4 if self.action and status_of(self.action) != "ok" else 1
        return max([of_result, *(DOUBT[claim.verdict] for claim in self.claims)])


def part_of(review: Review, finding: Finding) -> Part:
    if finding.family == "claim":
        return "answer" if review.place_of(finding) in (review.answer, None) else "paraphrase"
    if finding.family == "loss":
        is_reply = finding.loss is not None and finding.loss.kind == "output"
        return "answer" if is_reply and not review.citations.actions(finding) else "results"
    if finding.family != "tool":
        return "timeline"
    return "arguments" if finding.layer == "model" and _cites_arguments(finding) else "results"


def _cites_arguments(finding: Finding) -> bool:
    return any(evidence.path.startswith("tool_calls") for evidence in finding.evidence[:1])


def weights(review: Review) -> dict[Action, int]:
    """How much each call has to tell: most if an error or a warning cites it, nothing if it is only thinking."""
    weight = {}
    for action in review.actions:
        status, kind = status_of(action), effect_of(action).kind
        is_quiet = kind in ("idle", "finish")
        weight[action] = 4 if status in TROUBLE else 3 if kind in ("edit", "write") else 0 if is_quiet else 1
        weight[action] += status == "empty"
    for claim in review.claims:
        if claim.action and claim.verdict != "supported":
            weight[claim.action] = max(weight[claim.action], 5)
    for group in review.groups:
        for finding in group.findings:
            cited = 5 if group.severity == "note" else 8 if finding is review.groups[0].main else 7
            for action in review.citations.actions(finding):
                weight[action] = max(weight[action], cited)
    return weight


def weightiest(items: Sequence[_Item], weight: Iterable[int], count: int) -> list[_Item]:
    """In their own order. Of equal weight, the later ones are nearer to the answer."""
    ranked = sorted(((each, position) for position, each in enumerate(weight) if each), reverse=True)
    return [items[position] for position in sorted(position for _, position in ranked[:count])]


def telling(claims: Sequence[Claim]) -> list[Claim]:
    """A sentence with one false part is not also called supported, and none is called so twice."""
    taken = {(claim.speech, claim.words) for claim in claims if claim.verdict != "supported"}
    kept = []
    for claim in claims:
        if claim.verdict != "supported" or (claim.speech, claim.words) not in taken:
            kept.append(claim)
            taken.add((claim.speech, claim.words))
    return kept


def pairs_of(review: Review) -> list[Pair]:
    """Each claim beside the result that it is about; and words with no claim beside the result just before them."""
    claims: dict[Speech, dict[Action | None, list[Claim]]] = {}
    for claim in telling(review.claims):
        is_said_first = claim.action is not None and claim.action.position > claim.speech.position
        if (claim.action or claim.speech is not review.answer) and not (is_said_first and claim.verdict == "supported"):
            claims.setdefault(claim.speech, {}).setdefault(claim.action, []).append(claim)
    pairs = []
    for story in review.stories:
        latest: list[Action] = []
        for moment in story.moments:
            if isinstance(moment, Action) and moment.result is not None and effect_of(moment).kind != "idle":
                latest.append(moment)
            elif isinstance(moment, Speech) and moment.text:
                about = claims.get(moment) or ({latest[-1]: []} if latest else {})
                pairs += [Pair(action, moment, tuple(made)) for action, made in about.items()]
                latest = []
            elif isinstance(moment, Given) and moment.by_user:
                latest = []
    return sorted(pairs, key=lambda pair: pair.speech.step.number)
