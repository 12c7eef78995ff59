"""The run finished, and a step of its plan was never carried out.

## What it finds

A step that names a tool, in a plan whose other steps ran, with no call to that tool. A step that is conditional, that a
model's reply carries out, or that comes after a failure is not reported, and nor is one of a plan that was replaced.
The recording must show that the run went past it.

## Severity

Warning, or a note if the answer owns up to a failure.

## What to do

Before answering, compare the steps that ran with the plan. Look for a slice, a `break` or a limit in the executor. If
the tool did run, mark it with `@unsilent.tool` so that it is recorded.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.plans import PlanStep
from unsilent.rules.history._endings import is_seen_to_end
from unsilent.rules.plan._plans import problems_of
from unsilent.story.plans import Plan
from unsilent.story.results import outcome_of
from unsilent.story.statements import admits
from unsilent.story.wording import phrases, plain
from unsilent.text.phrasing import counted, first_few
from unsilent.threads import reply_of


def check(ledger: Ledger) -> Iterator[Finding]:
    for plan, problems in problems_of(ledger).items():
        ran = [calls[-1] for calls in plan.calls if calls]
        if not ran or plan.replaced_at or any(outcome_of(action).state == "error" for action in ran):
            continue
        end = max((action.step for action in ran), key=lambda step: step.number)
        after = ledger.run.steps[end.number :]
        if any(step.failure or step.outcome or step.kind == "approval" for step in (end, *after)):
            continue
        reply = next((reply_of(step) for step in (*after[::-1], end) if step.kind == "model"), None)
        answer = reply.text if reply and not reply.tool_calls else None
        unrun = _unrun(ledger, plan) if answer is not None or is_seen_to_end(ledger, end) else []
        if unrun and not any(problem.step in unrun for problem in problems):
            yield _finding(plan, unrun, len(ran), answer)


def _unrun(ledger: Ledger, plan: Plan) -> list[PlanStep]:
    later = ledger.run.steps[plan.at.number :]
    marked = {step.name for step in later if step.kind in ("span", "node", "retrieval")}
    has_model = any(step.kind == "model" for step in later)
    return [
        step
        for step, calls in zip(plan.steps, plan.calls, strict=True)
        if step.tool
        and not calls
        and not step.status.lower().startswith(("done", "complet", "skip", "cancel"))
        and marked.isdisjoint((step.tool, step.id, step.words))
        and not phrases("plans", "optional").search(plain(step.words))
        and not (has_model and phrases("plans", "in_words").search(plain(step.tool).replace("_", " ")))
        and not _shares_a_tool(plan, step)
    ]


def _shares_a_tool(plan: Plan, step: PlanStep) -> bool:
    """Its tool ran as often as planned, though the calls look more like another step's."""
    same = [calls for other, calls in zip(plan.steps, plan.calls, strict=True) if other.tool == step.tool]
    return sum(outcome_of(call).state != "error" for calls in same for call in calls) >= len(same)


def _finding(plan: Plan, unrun: list[PlanStep], ran: int, answer: str | None) -> Finding:
    named = first_few([f"{step.id} ({step.tool})" for step in unrun], 5)
    ending = "the program ended" if answer is None else "the model answered"
    return Finding(
        severity="note" if answer and admits(answer) else "warning",
        layer="orchestration",
        step=plan.at.number,
        line=plan.at.line,
        message=f"{'steps' if unrun[1:] else 'step'} {named} of the plan never ran",
        cause=f"{ran:,} of its {counted(len(plan.steps), 'step')} ran, none failed, and {ending}",
        help="check that every step ran before answering; if the tool did run, mark it with @unsilent.tool",
        tool=unrun[0].tool,
        evidence=tuple(map(plan.evidence, unrun[:5])),
    )
