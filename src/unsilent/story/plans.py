"""The plans of a run, declared by the program or written by the model, and the calls that carried them out."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Step
from unsilent.plans import PlanStep, read_plan, refers_to_a_result
from unsilent.story.building import stories_of
from unsilent.story.course import course_of
from unsilent.story.moments import Action, Moment, Speech
from unsilent.story.todos import todo_lists_of
from unsilent.text.finding_json import find_json
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

MAX_STEPS = 500
_MAX_CHARS = 200_000
_LIST = compiled(r'\[\s*(?:\{\s*["}]|"[^"\\]*(?:\\|"\s*,))')
"""The start of a JSON list of several steps."""


class PlanPlace(Struct, frozen=True, kw_only=True):
    declared_at: Step
    """The `plan` step, or the model call that wrote the plan."""
    id: str
    words: str
    arguments: Any
    """As the plan gave them; None where it gave none."""
    is_shown: bool = True
    """The plan step names the tool. Else the call was only made while that step was under way."""


class Plan:
    def __init__(self, at: Step, path: str, steps: Sequence[PlanStep], by: Literal["program", "model"]) -> None:
        self.at, self.path, self.steps, self.by = at, path, steps, by
        self.replaced_at: Step | None = None
        self.calls: list[list[Action]] = [[] for _ in steps]
        """For each step, the call that carried it out, and its retries."""

    def is_in_force(self, step: Step) -> bool:
        return self.at.number < step.number and (self.replaced_at is None or step.number <= self.replaced_at.number)

    def calls_of(self, step: PlanStep) -> list[Action]:
        return next((calls for own, calls in zip(self.steps, self.calls, strict=True) if own is step), [])

    def evidence(self, step: PlanStep) -> Evidence:
        call = f"{step.tool}({'' if step.arguments is None else dumps(step.arguments)})" if step.tool else ""
        words = " ".join(filter(None, [f"{step.id}:", step.words, call]))
        return Evidence(step=self.at.number, line=self.at.line, path=self.path, excerpt=head(words, 160))


def plans_of(ledger: Ledger) -> list[Plan]:
    """In order. A plan that the model wrote and the program then declared is there once, as declared."""
    return ledger.shared(_plans)


def plan_step_behind(ledger: Ledger, step: Step) -> PlanPlace | None:
    """`step` is a tool call, or something that happened inside one."""
    places = ledger.shared(_places)
    return next((places[each] for each in (step, *course_of(ledger).around(step)) if each in places), None)


def _plans(ledger: Ledger) -> list[Plan]:
    declared = [
        Plan(step, "output", steps, "program")
        for step in ledger.run.steps
        if step.kind == "plan" and (steps := steps_declared(step))
    ]
    known = {_outline(plan.steps) for plan in declared}
    written = [plan for plan in _written(ledger) if _outline(plan.steps) not in known]
    plans = sorted([*declared, *written], key=lambda plan: plan.at.number)
    latest: dict[object, Plan] = {}
    for plan in plans:
        # Plans that are declared in different tasks or threads run side by side.
        if earlier := latest.get(plan.at.lane):
            earlier.replaced_at = plan.at
        latest[plan.at.lane] = plan
    if plans:
        _assign_all([action for story in stories_of(ledger) for action in story.actions], plans)
    return plans


def steps_declared(step: Step) -> list[PlanStep] | None:
    """None where they cannot be read, or are more than `MAX_STEPS`."""
    steps = read_plan(find_json(step.output).value) if step.output else None
    return steps if steps is not None and len(steps) <= MAX_STEPS else None


def _outline(steps: Sequence[PlanStep]) -> tuple[str | None, ...]:
    return tuple(step.tool for step in steps)


def _written(ledger: Ledger) -> Iterator[Plan]:
    for story in stories_of(ledger):
        for moment in story.moments:
            steps = (read_plan(value) or ()) if (value := _json_in(moment)) else ()
            if 1 < len(steps) <= MAX_STEPS and 2 * sum(step.tool is not None for step in steps) >= len(steps):
                at = moment.asked_at if isinstance(moment, Action) else moment.step
                yield Plan(at, "tool_calls" if isinstance(moment, Action) else moment.path, steps, "model")


def _json_in(moment: Moment) -> Any:
    """A reply, or the arguments of a call that is only there to give a reply a shape."""
    if isinstance(moment, Speech) and moment.path == "reply" and "{" in moment.text and _LIST.search(moment.text):
        return find_json(moment.text).value if len(moment.text) <= _MAX_CHARS else None
    if isinstance(moment, Action) and moment.by_model and ("plan" in moment.tool.lower() or "计划" in moment.tool):
        return moment.args
    return None


def _assign_all(actions: Sequence[Action], plans: Sequence[Plan]) -> None:
    """An agent may plan anew at every turn, so each call is set only against the plans in force."""
    waiting, in_force = deque(plans), list[Plan]()
    for action in sorted(actions, key=lambda action: action.step.number):
        while waiting and waiting[0].at.number < action.step.number:
            in_force.append(waiting.popleft())
        in_force = [plan for plan in in_force if plan.is_in_force(action.step)]
        _assign(action, in_force)


def _assign(action: Action, plans: Sequence[Plan]) -> None:
    """To the step with its tool whose arguments differ least, and among those the first that has not run."""
    fits = [
        (_differences(step, action), bool(calls), place, calls)
        for plan in plans
        for place, (step, calls) in enumerate(zip(plan.steps, plan.calls, strict=True))
        if step.tool == action.tool
    ]
    if fits:
        min(fits, key=lambda fit: fit[:3])[3].append(action)


def _differences(step: PlanStep, action: Action) -> int:
    if not isinstance(step.arguments, dict):
        return int(step.arguments is not None and str(step.arguments) not in action.arguments)
    given = action.args or parsed(action.arguments) or {}
    values = list(given.values() if isinstance(given, dict) else given)
    return sum(value not in values for value in step.arguments.values() if not refers_to_a_result(value))


def _places(ledger: Ledger) -> dict[Step, PlanPlace]:
    places: dict[Step, PlanPlace] = {}
    for story in stories_of(ledger):
        lists = {todos.action: todos for todos in todo_lists_of(story)}
        place = None
        for action in story.actions if lists else ():
            if action in lists:
                item = next(iter(lists[action].under_way), None)
                place = _place(action.asked_at, item, is_shown=False) if item else None
            elif place:
                places[action.step] = place
    for plan in plans_of(ledger):
        for step, calls in zip(plan.steps, plan.calls, strict=True):
            places.update((call.step, _place(plan.at, step, is_shown=True)) for call in calls)
    return places


def _place(at: Step, step: PlanStep, *, is_shown: bool) -> PlanPlace:
    return PlanPlace(declared_at=at, id=step.id, words=step.words, arguments=step.arguments, is_shown=is_shown)
