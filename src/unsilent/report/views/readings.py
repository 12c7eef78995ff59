"""The five-step reading: timeline, arguments, results, paraphrase and answer."""

from typing import get_args

from unsilent.report.digests import arguments_in_full, around, result_of, shortfall_of, size_of, status_of
from unsilent.report.growth import Marked
from unsilent.report.review import Review
from unsilent.report.views.findings import marked
from unsilent.report.views.readable import readable
from unsilent.report.views.replies.readings import CallReading, ClaimView, ReadingView, Retelling
from unsilent.report.views.rows import Rows
from unsilent.report.walk import DOUBT, Pair, Part, pairs_of, part_of, telling, weightiest, weights
from unsilent.story import Action
from unsilent.story.results import outcome_of
from unsilent.story.verdicts import Claim

_ROWS, _CALLS, _PAIRS, _CLAIMS, _FINDINGS = 30, 8, 8, 12, 10
_LINES, _CHARS = 14, 1000


def reading_of(review: Review, rows: Rows) -> ReadingView:
    weight, answer, pairs = weights(review), review.answer, pairs_of(review)
    of_rows = [
        9
        if place == 0 or entry.moment is answer
        else max(1, weight[entry.action])
        if entry.action
        else 2 + 2 * entry.is_trouble
        for place, (entry, _) in enumerate(rows.trail)
    ]
    claims = [claim for claim in telling(review.claims) if claim.speech is answer]
    findings: dict[str, list[Marked]] = {part: [] for part in get_args(Part)}
    for finding in review.diagnosis.findings:
        findings[part_of(review, finding)].append(marked(finding))
    calls = weightiest(review.actions, map(weight.__getitem__, review.actions), _CALLS)
    return ReadingView(
        timeline=[rows.row(placed) for placed in weightiest(rows.trail, of_rows, _ROWS)],
        calls=[_call(review, action, "") for action in calls],
        paraphrases=[_retelling(review, pair) for pair in weightiest(pairs, (pair.doubt for pair in pairs), _PAIRS)],
        answer=answer.text if answer else None,
        answer_step=answer.step.number if answer else None,
        claims=_claims(review, claims),
        findings={part: found[:_FINDINGS] for part, found in findings.items()},
        left_out={
            "timeline": len(rows.trail[_ROWS:]),
            "calls": len(review.actions) - len(calls),
            "paraphrases": len(pairs[_PAIRS:]),
            "claims": len(claims[_CLAIMS:]),
            "findings": sum(len(found[_FINDINGS:]) for found in findings.values()),
        },
    )


def _call(review: Review, action: Action, excerpt: str) -> CallReading:
    result = None if action.result is None else outcome_of(action).text
    return CallReading(
        label=review.label(action),
        tool=action.tool,
        arguments=_part(arguments_in_full(action), ""),
        result=None if result is None else _part(result, excerpt or result_of(action)),
        status=status_of(action),
        size=size_of(action),
        shortfall=shortfall_of(action),
    )


def _retelling(review: Review, pair: Pair) -> Retelling:
    worst = max(pair.claims, key=lambda claim: DOUBT[claim.verdict], default=None)
    return Retelling(
        call=_call(review, pair.action, worst.excerpt if worst else "") if pair.action else None,
        step=pair.speech.step.number,
        said=_part(pair.speech.text, worst.words if worst else ""),
        claims=_claims(review, list(pair.claims)),
    )


def _claims(review: Review, claims: list[Claim]) -> list[ClaimView]:
    return [
        ClaimView(
            step=claim.speech.step.number,
            words=claim.words,
            kind=claim.kind,
            verdict=claim.verdict,
            reason=claim.reason,
            call=review.label(claim.action) if claim.action else None,
            excerpt=claim.excerpt,
        )
        for claim in weightiest(claims, (DOUBT[claim.verdict] for claim in claims), _CLAIMS)
    ]


def _part(text: str, excerpt: str) -> str:
    return around(readable(text), readable(excerpt), _LINES, _CHARS)[0]
