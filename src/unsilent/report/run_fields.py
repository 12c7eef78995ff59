"""`show` for programs. `docs/reading.md` gives the fields."""

from msgspec import to_builtins

from unsilent.model import Step
from unsilent.report.digests import result_of, status_of
from unsilent.report.review import Review
from unsilent.report.run_text import Filter
from unsilent.story import Action
from unsilent.story.verdicts import Claim


def run_fields(review: Review, whole: Step | Action | None, only: Filter, *, with_claims: bool) -> dict[str, object]:
    run, timeline = review.run, review.timeline
    about = {"id": run.id, "source": run.source, "format": run.format, "user": run.user, "session": run.session}
    fields = {**about, **to_builtins(timeline.bounds), "started": timeline.started, "ended": timeline.ended}
    if isinstance(whole, Action):
        return {**fields, "steps": [], "calls": [{**_call(review, whole), "result": whole.result}]}
    if whole:
        content = {
            "messages": whole.request.messages if whole.request else (),
            "reply": whole.reply and whole.reply.message,
            **{name: getattr(whole, name) for name in ("input", "output", "documents", "candidates")},
        }
        return {**fields, "steps": [{**to_builtins(timeline.row(whole)), "content": to_builtins(content)}]}
    fields["steps"] = to_builtins(timeline.rows())
    fields["calls"] = [
        {**_call(review, action), "depth": depth, "retry": entry.is_retry or action is not entry.action}
        for entry, depth in only.applied(review)
        for action in ([entry.action, *entry.repeats] if entry.action else [])
    ]
    fields["findings"] = to_builtins(review.diagnosis.findings)
    fields["classification"] = to_builtins(review.diagnosis.classification)
    return fields | ({"claims": [_claim(review, claim) for claim in review.claims]} if with_claims else {})


def _call(review: Review, action: Action) -> dict[str, object]:
    return {
        "step": review.label(action),
        "tool": action.tool,
        "arguments": action.arguments,
        "status": status_of(action),
        "excerpt": result_of(action),
    }


def _claim(review: Review, claim: Claim) -> dict[str, object]:
    return {
        "step": claim.speech.step.number,
        **{name: getattr(claim, name) for name in ("words", "kind", "verdict", "reason", "excerpt")},
        "call": review.label(claim.action) if claim.action else None,
    }
