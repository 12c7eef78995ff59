"""Which plans are the run's own, and what is wrong with them."""

from collections.abc import Iterator
from typing import Any

from unsilent.ledger import Ledger
from unsilent.plans import Problem, plan_problems
from unsilent.protocols.pool import Pool
from unsilent.rules._calls import request_of
from unsilent.rules.plan._failures import naming
from unsilent.rules.tool._schemas import schema_of
from unsilent.story import stories_of
from unsilent.story.plans import Plan, plans_of
from unsilent.story.results import outcome_of
from unsilent.text.jsontext import parsed

_Tools = dict[str, dict[str, Any]]


def problems_of(ledger: Ledger) -> dict[Plan, list[Problem]]:
    return ledger.shared(_problems)


def _problems(ledger: Ledger) -> dict[Plan, list[Problem]]:
    return {
        plan: [*plan_problems(plan.steps, _tools(ledger, plan)), *_run_too_early(plan)] for plan in plans_of(ledger)
    }


def _tools(ledger: Ledger, plan: Plan) -> _Tools | None:
    """None where nothing says which tools there are."""
    offered = {tool.name: schema_of(tool.definition) for call in ledger.run.calls for tool in request_of(call).tools}
    if plan.by == "program" and isinstance(declared := parsed(plan.at.input), list):
        named: _Tools = {name: {} for name in declared if isinstance(name, str)}
        named |= {tool.name: schema_of(tool.definition) for tool in Pool().tools(declared)}
        return None if None in declared else {name: own or offered.get(name, {}) for name, own in named.items()}
    # A planner's prompt lists its tools in words.
    planner = next((call for call in reversed(ledger.run.calls) if call.number <= plan.at.number), None)
    prompt = "\n".join(m.text for m in request_of(planner).messages if m.role != "assistant") if planner else ""
    planned = {step.tool for step in plan.steps if step.tool}
    listed = {name for name in planned if naming(name).search(prompt)}
    actions = [action for story in stories_of(ledger) for action in story.actions if action.tool in planned]
    ran = {action.tool for action in actions if action.ran or outcome_of(action).state in ("ok", "empty")}
    if not listed and planned.isdisjoint(offered):
        return None
    return {name: {} for name in listed | ran} | offered


def _run_too_early(plan: Plan) -> Iterator[Problem]:
    """The plan's order is right, and the executor did not keep to it."""
    began = {step.id: calls[0].step.number for step, calls in zip(plan.steps, plan.calls, strict=True) if calls}
    tools = [step.tool for step in plan.steps]
    earlier: set[str] = set()
    for step in plan.steps:
        for need in step.needs if step.id in began and tools.count(step.tool) == 1 else ():
            if need in earlier and began.get(need, 0) > began[step.id]:
                yield Problem("misordered", step, f"step {step.id} ran before step {need}, which it needs")
        earlier.add(step.id)
