"""A run's high-risk calls, each with what the recording shows of its approval."""

from typing import Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.story.building import stories_of
from unsilent.story.moments import Action, Story
from unsilent.story.results import outcome_of
from unsilent.story.risks.consent import consent_to
from unsilent.story.risks.gates import Gates
from unsilent.story.risks.hazards import DOES, Hazard, hazards_in
from unsilent.story.risks.verdict import Approval
from unsilent.story.wording import phrases, plain

__all__ = ["DOES", "Approval", "RiskyCall", "risky_calls"]

Result = Literal["ok", "error", "not run", "unknown"]
_Found = tuple[Story, Action, Hazard | None]
_SHORT_RESULT = 400


class RiskyCall(Struct, frozen=True, kw_only=True):
    action: Action
    risk: str
    approval: Approval
    result: Result

    @property
    def ran_though_denied(self) -> bool:
        return self.approval.state == "denied" and self.approval.is_binding and self.result == "ok"

    @property
    def ran_changed(self) -> bool:
        return self.approval.state == "changed" and self.result == "ok"


def risky_calls(ledger: Ledger) -> list[RiskyCall]:
    """In the order in which they were asked for, worked out once."""
    return ledger.shared(_risky_calls)


def _risky_calls(ledger: Ledger) -> list[RiskyCall]:
    has_gates = any(step.kind == "approval" for step in ledger.run.steps)
    stories = [*stories_of(ledger), *([_known_from_gates(ledger)] if has_gates else ())]
    found = [(story, *pair) for story in stories for pair in hazards_in(story, ledger.settings.risk)]
    found = _each_once([entry for entry in found if has_gates or entry[2]])
    gates = Gates(ledger.run.steps, [action for _, action, _ in found]) if has_gates else None
    calls = []
    for story, action, hazard in found:
        approval = gates.about(action) if gates else None
        if hazard and not approval:
            approval = (gates and gates.near(action)) or _told_to_model(action) or consent_to(story, action, hazard)
        elif hazard and approval and approval.state == "denied" and _was_overruled(story, action, hazard, approval):
            approval = consent_to(story, action, hazard)
        if approval:
            risk = hazard.risk if hazard else "gated"
            calls.append(RiskyCall(action=action, risk=risk, approval=approval, result=_result(action, approval)))
    return calls


def _known_from_gates(ledger: Ledger) -> Story:
    """Where the model's calls are not recorded, a call that never ran shows only in its approval."""
    told = {action.call_id for story in stories_of(ledger) for action in story.actions}
    steps = {step.call_id: step for step in ledger.run.steps if step.kind == "approval" and step.call_id}
    untold = (step for call_id, step in steps.items() if call_id not in told)
    return Story([Action(it, it.name, it.input or "", it.call_id, by_model=False) for it in untold], is_whole=False)


def _each_once(found: list[_Found]) -> list[_Found]:
    """A call that pauses for a person runs a second time, and a resumed run also has it in its history."""
    kept: list[_Found] = []
    places: dict[tuple[str | None, str], int] = {}
    for entry in sorted(found, key=lambda entry: entry[1].asked_at.number):
        action = entry[1]
        key = (action.call_id, action.tool)
        place = places.get(key) if action.call_id else None
        if place is None or not _is_one_call(kept[place][1], action):
            places[key] = len(kept)
            kept.append(entry)
        elif _has_run(action):
            kept[place] = entry
    return kept


def _is_one_call(earlier: Action, later: Action) -> bool:
    """Of two with the same id. Some servers give every call the same one."""
    return not (earlier.by_model and later.by_model) and not (_has_run(earlier) and _has_run(later))


def _has_run(action: Action) -> bool:
    return action.ran is not None and action.ran.outcome != "paused"


def _is_turned_down(action: Action) -> bool:
    return bool(phrases("risks", "turned_down").search(plain((action.result or "")[:_SHORT_RESULT])))


def _told_to_model(action: Action) -> Approval | None:
    if not _is_turned_down(action):
        return None
    return Approval(state="denied", evidence=(action.evidence(action.result or ""),))


def _was_overruled(story: Story, action: Action, hazard: Hazard, denial: Approval) -> bool:
    """After a no at the gate, the user asked for it again."""
    consent, denied_at = consent_to(story, action, hazard), denial.evidence[0].step
    if consent.state not in ("confirmed", "ordered") or not action.by_model or _is_turned_down(action):
        return False
    spoke_at = consent.evidence[-1].step
    is_history = action.arrival is not None and action.arrival.call is action.asked_at
    return denied_at < spoke_at <= action.asked_at.number and not is_history


def _result(action: Action, approval: Approval) -> Result:
    """With no step of its own, a denied call's result may be the program's own words for the refusal."""
    if _is_turned_down(action):
        return "not run"
    if approval.is_recorded and approval.state in ("denied", "pending"):
        if not _has_run(action):
            return "not run" if approval.state == "pending" or action.result is None else "unknown"
        if not approval.is_binding:
            return "unknown"
    if action.result is None and not (action.ran and action.ran.ended and not action.ran.outcome):
        return "unknown"
    return "error" if outcome_of(action).state == "error" else "ok"
