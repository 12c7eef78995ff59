"""Approval steps, and the calls that they are about."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from msgspec import Struct

from unsilent.model import Evidence, Step
from unsilent.story.moments import Action
from unsilent.story.risks.verdict import Approval, State
from unsilent.story.wording import phrases, plain
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_EDITED = compiled(r"(?<![a-z])(?:edit(?!or|ion)|modif)|修改")
_MOST_TRIED = 200
_DEEPEST = 20
_VERDICT_KEYS = ("type", "decision", "approved", "approve", "action", "allow", "confirmed")


class _Gate(Struct, eq=False):
    """One request about one call, or its decision."""

    step: Step
    tool: str
    args: dict[str, Any]
    decision: str
    by: str
    is_spent: bool = False

    @property
    def state(self) -> State:
        if not self.decision:
            return "pending"
        value = parsed(self.decision)
        if isinstance(value, dict):
            value = next((value[key] for key in _VERDICT_KEYS if key in value), "")
        words = plain(str(self.decision if value is None else value)[:200]).strip("\"' ")
        if phrases("risks", "denied").match(words):
            return "denied"
        return "approved" if self.is_edited or phrases("risks", "approved").match(words) else "answered"

    @property
    def is_edited(self) -> bool:
        """The person changed the arguments, so those that were shown are not the ones to run."""
        return _EDITED.search(self.decision.lower()) is not None


class Gates:
    def __init__(self, steps: Sequence[Step], actions: Sequence[Action]) -> None:
        self._by_call: dict[str, list[_Gate]] = {}
        self._by_tool: dict[str, list[_Gate]] = {}
        self._inside: dict[str, list[_Gate]] = {}
        self._unnamed: list[_Gate] = []
        self._calls: dict[str, list[Action]] = {}
        for action in actions:
            self._calls.setdefault(action.tool, []).append(action)
        by_id = {step.id: step for step in steps}
        for gate in (gate for step in steps if step.kind == "approval" for gate in _gates_of(step)):
            if gate.step.call_id:
                self._by_call.setdefault(gate.step.call_id, []).append(gate)
            if not gate.step.call_id and (tool := _tool_around(gate.step, by_id)):
                self._inside.setdefault(tool.id, []).append(gate)
            elif gate.tool in self._calls:
                self._by_tool.setdefault(gate.tool, []).append(gate)
            elif not gate.step.call_id:
                self._unnamed.append(gate)

    def about(self, action: Action) -> Approval | None:
        """Ask in the order of the calls: one approval is good for one call."""
        if action.ran and (inside := self._inside.get(action.ran.id)):
            return _approval(_last_word(inside))  # a tool that asks for itself has begun whatever the answer
        own = [gate for gate in self._by_call.get(action.call_id or "", ()) if _is_in_time(gate, action)]
        if own := [gate for gate in own if not gate.is_spent and gate.tool in ("", action.tool)]:
            for gate in own:
                gate.is_spent = gate.state != "denied"
            return _binding(_last_word(own), action)
        earlier = [gate for gate in self._by_tool.get(action.tool, ())[-_MOST_TRIED:] if _is_in_time(gate, action)]
        earlier = [gate for gate in earlier if not gate.is_spent and (gate.state == "denied" or not gate.step.call_id)]
        if same := [gate for gate in earlier if not differences(gate.args, _args_of(action))]:
            return self._by_name(_last_word(same), same, action)
        unclaimed = [gate for gate in earlier if gate.state == "approved" and not self._was_obeyed(gate)]
        if unclaimed and _is_since_asked(unclaimed[-1], action):
            unclaimed[-1].is_spent = True
            return _binding(unclaimed[-1], action)
        return None

    def near(self, action: Action) -> Approval | None:
        """An approval that names no tool, between the model's wish and the call."""
        between = [gate for gate in self._unnamed[-_MOST_TRIED:] if _is_in_time(gate, action)]
        between = [gate for gate in between if _is_since_asked(gate, action)]
        return _approval(_last_word(between)) if between else None

    def _by_name(self, gate: _Gate, same: list[_Gate], action: Action) -> Approval | None:
        is_exact = bool(gate.args.keys() & _args_of(action).keys())
        if not is_exact and not _is_since_asked(gate, action):
            return None
        for each in same:
            each.is_spent = each.state != "denied"
        is_sole = len(self._calls[action.tool]) == 1
        return _binding(gate, action) if is_exact or is_sole else _approval(gate)

    def _was_obeyed(self, gate: _Gate) -> bool:
        return any(not differences(gate.args, _args_of(call)) for call in self._calls[gate.tool][-_MOST_TRIED:])


def _gates_of(step: Step) -> Iterator[_Gate]:
    decision, _, by = step.remark.rpartition(", by ") if ", by " in step.remark else (step.remark, "", "")
    asked = parsed(step.input)
    asked = asked if isinstance(asked, dict) else {}
    # LangChain's middleware asks about several calls at once, and gets a list of decisions.
    if isinstance(requests := asked.get("action_requests"), list):
        answer = parsed(decision)
        answers = answer.get("decisions") if isinstance(answer, dict) else None
        if not isinstance(answers, list) or len(answers) != len(requests):
            answers = [None] * len(requests)
        for request, own in zip(requests, answers, strict=True):
            if isinstance(request, dict) and isinstance(args := request.get("args"), dict):
                yield _Gate(step, str(request.get("name")), args, decision if own is None else dumps(own), by)
    else:
        yield _Gate(step, step.name, asked, decision, by)


def _tool_around(step: Step, by_id: dict[str, Step]) -> Step | None:
    for _ in range(_DEEPEST):
        if (parent := by_id.get(step.parent or "")) is None or parent.kind == "tool":
            return parent
        step = parent
    return None


def _is_in_time(gate: _Gate, action: Action) -> bool:
    if action.ran:
        return gate.step.number < action.ran.number or gate.step.parent == action.ran.id
    return action.arrival is None or gate.step.number < action.arrival.call.number


def _is_since_asked(gate: _Gate, action: Action) -> bool:
    return not action.by_model or gate.step.number > action.asked_at.number


def _last_word(gates: list[_Gate]) -> _Gate:
    return next((gate for gate in reversed(gates) if gate.decision), gates[-1])


def _args_of(action: Action) -> dict[str, Any]:
    ran_with = parsed(action.ran.input) if action.ran and not action.ran.has_gap("input") else None
    return ran_with if isinstance(ran_with, dict) else action.args


def _binding(gate: _Gate, action: Action) -> Approval:
    changes = differences(gate.args, _args_of(action))
    if gate.state == "approved" and changes and not gate.is_edited:
        return _approval(gate, "changed", "; ".join(changes[:3]), is_binding=True)
    is_inside = action.ran is not None and gate.step.parent == action.ran.id
    return _approval(gate, is_binding=not (changes or is_inside))


def _approval(gate: _Gate, state: State | None = None, words: str = "", *, is_binding: bool = False) -> Approval:
    step = gate.step
    excerpt = head(f"{step.remark or 'asked'}: {step.input or step.name}", 160)
    return Approval(
        state=state or gate.state,
        by=gate.by,
        words=words or head(gate.decision, 160),
        evidence=(Evidence(step=step.number, line=step.line, path="input", excerpt=excerpt),),
        is_recorded=True,
        is_binding=is_binding,
    )


def differences(shown: dict[str, Any], used: dict[str, Any]) -> list[str]:
    """Frameworks fill in defaults and convert types, which changes nothing."""
    return [
        f"{key} was {head(dumps(shown[key]), 40)}, and became {head(dumps(used[key]), 40)}"
        for key in shown
        if key in used and not _is_same(shown[key], used[key])
    ]


def _is_same(shown: object, used: object, depth: int = 0) -> bool:
    if shown is None or depth > _DEEPEST:
        return True
    if isinstance(shown, dict) and isinstance(used, dict):
        return all(_is_same(shown[key], used[key], depth + 1) for key in shown if key in used)
    if isinstance(shown, list) and isinstance(used, list):
        pairs = zip(shown, used, strict=False)
        return len(shown) == len(used) and all(_is_same(one, other, depth + 1) for one, other in pairs)
    if isinstance(shown, dict | list) or isinstance(used, dict | list):
        return True  # one is a rendering of the other, for all that can be told
    if isinstance(shown, int | float) or isinstance(used, int | float):
        with suppress(InvalidOperation):  # as floats, two ids of 18 digits may be equal
            return Decimal(str(shown)) == Decimal(str(used))
    return str(shown).strip().lower() == str(used).strip().lower()
