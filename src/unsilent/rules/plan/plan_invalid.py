"""A plan cannot be carried out as it stands.

## What it finds

An unknown tool, an argument that is missing or has the wrong type, two steps with one id, a dependency that is not in
the plan or comes too late, and a cycle. A plan is declared with `unsilent.plan`, or is JSON in a
model's reply whose steps name tools. An argument such as `$1` or `{{search.output}}` stands for a result, and is not
judged.

Unless the program declares its tools, they are those that were offered, that ran, or that the planner's prompt names.

## Severity

Error when a step then failed on it. A note when a new plan took its place, when the step worked all the same, or when
the plan is only a reply that nothing is seen to act on. Otherwise a warning.

## What to do

Check a plan before its first step runs, and give the planner the problems to mend. List the tools with their schemas in
the planner's prompt.
"""

import re
from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import SEVERITIES, Evidence, Finding, Severity, Skipped
from unsilent.plans import Problem
from unsilent.rules.plan._failures import cited_failures, failures_after, naming
from unsilent.rules.plan._plans import problems_of
from unsilent.story.plans import MAX_STEPS, Plan, steps_declared
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import counted

_LISTED = 4
_OF_ORDER = r"(?i:depend|cycl|circular|deadlock|topolog|stuck|runnable|依赖|循环|死锁|KeyError|RecursionError)"
_HELP = {
    "unknown tool": "list the tools in the planner's prompt, and check the plan against them before it runs",
    "arguments": "give the planner each tool's schema, and check the plan's arguments before it runs",
}


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    for plan, problems in problems_of(ledger).items():
        if problems:
            yield _finding(ledger, plan, problems)
    if unread := [step.number for step in ledger.run.steps if step.kind == "plan" and steps_declared(step) is None]:
        reason = f"a declared plan is not a list of steps, or has more than {MAX_STEPS}"
        yield Skipped(reason=reason, help="pass unsilent.plan a list of dicts", steps=tuple(unread))


def _finding(ledger: Ledger, plan: Plan, problems: list[Problem]) -> Finding:
    weighed = [(problem, *_weighed(ledger, plan, problem)) for problem in problems[:20]]
    worst, severity, outcome, evidence = min(weighed, key=lambda entry: SEVERITIES.index(entry[1]))
    others = [problem.message for problem in problems if problem is not worst]
    rest = [counted(len(others) - _LISTED, "more problem")] if others[_LISTED:] else []
    return Finding(
        severity=severity,
        layer="orchestration",
        step=plan.at.number,
        line=plan.at.line,
        message=f"in the plan, {worst.message}",
        cause="; also, ".join(filter(None, [outcome, "; ".join([*others[:_LISTED], *rest])])),
        help=_HELP.get(
            worst.kind, "check the dependencies before the plan runs, and run each step after those it needs"
        ),
        tool=worst.step.tool,
        evidence=(plan.evidence(worst.step), *evidence),
    )


def _weighed(ledger: Ledger, plan: Plan, problem: Problem) -> tuple[Severity, str, list[Evidence]]:
    calls = plan.calls_of(problem.step)
    last = calls[-1] if calls else None
    has_worked = last is not None and outcome_of(last).state in ("ok", "empty")
    if problem.kind == "misordered" and last:
        needed = [plan.calls_of(step) for step in plan.steps if step.id in problem.step.needs]
        if all(not other or other[0].step.number < calls[0].step.number for other in needed) and any(needed):
            return "note", "the program ran them in the right order", []
    elif has_worked and problem.kind in ("arguments", "unknown tool", "duplicate id"):
        return "note", "the step worked all the same", []
    if plan.replaced_at:
        return "note", f"a new plan took its place at step {plan.replaced_at.number}", []
    failures = failures_after(ledger, plan.at, _words_of(problem))
    evidence = cited_failures(failures, plan.at)
    if last and outcome_of(last).state == "error":
        failed = last.evidence(outcome_of(last).excerpt)
        return "error", f"{last.tool} then failed, at step {last.step.number} of the run", [failed, *evidence]
    if failures and (evidence or plan.by == "program" or any(plan.calls)):
        return "error", "the run then failed on it", evidence
    if plan.by == "program" or any(plan.calls):
        return "warning", "nothing refused the plan" if any(plan.calls) else "none of its steps is seen to run", []
    return "note", "nothing is seen to act on the plan", []


def _words_of(problem: Problem) -> re.Pattern[str]:
    """What an error that this problem caused would say."""
    step = problem.step
    if problem.kind not in ("unknown tool", "arguments"):
        return re.compile("|".join([_OF_ORDER, *(naming(need).pattern for need in step.needs if not need.isdecimal())]))
    names = [step.tool or "", *(step.arguments if problem.kind == "arguments" else ())]
    return re.compile("|".join(naming(str(name)).pattern for name in names))
