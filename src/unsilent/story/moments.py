"""The parts of a story. They are the same whether the recording has tool steps, only requests, or a transcript."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from unsilent.ledger.tasks import Arrival
from unsilent.model import Evidence, Step
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import head

_Fact = TypeVar("_Fact")
_Self = TypeVar("_Self", bound="Remembering")


class Remembering:
    _facts: dict[object, Any]

    def fact(self: _Self, work_out: Callable[[_Self], _Fact]) -> _Fact:
        """`work_out(self)`, at most once however many rules ask."""
        facts: dict[object, _Fact] = self._facts
        if work_out not in facts:
            facts[work_out] = work_out(self)
        return facts[work_out]


class Moment(Remembering):
    position = 0
    """Its index in the story's moments."""
    turn = 0
    """How many times the user had spoken by then."""

    def __init__(self, step: Step, path: str) -> None:
        self.step, self.path, self._facts = step, path, {}

    def evidence(self, excerpt: str) -> Evidence:
        return Evidence(step=self.step.number, line=self.step.line, path=self.path, excerpt=head(excerpt, 160))


class Given(Moment):
    """Text that the model was given and that no tool returned: the user's words, instructions, pasted context."""

    def __init__(self, step: Step, path: str, text: str, *, by_user: bool) -> None:
        super().__init__(step, path)
        self.text, self.by_user = text, by_user


class Speech(Moment):
    """What the model said, without its reasoning."""

    def __init__(self, step: Step, path: str, text: str, *, reasoning: str, with_calls: bool) -> None:
        super().__init__(step, path)
        self.text, self.reasoning = text, reasoning
        self.with_calls = with_calls
        """It called a tool in the same reply, and so had not finished."""


class Action(Moment):
    """One tool call. `step` and `path` say where its result stands: in a tool step, or in the request that took it."""

    def __init__(self, asked_at: Step, tool: str, arguments: str, call_id: str | None, *, by_model: bool = True):
        super().__init__(asked_at, "tool_calls")
        self.asked_at, self.tool, self.arguments, self.call_id = asked_at, tool, arguments, call_id
        self.by_model = by_model
        """Else the program, or the model's code, made the call, and the model may not have seen its result."""
        self.ran: Step | None = None
        self.arrival: Arrival | None = None
        self.shown: str | None = None
        """The result as the model was given it."""
        self.is_flagged = False
        """The message or the step is marked as an error."""
        self.definition = ""
        """The tool as it was offered, in JSON, where that is recorded."""

    @cached_property
    def args(self) -> dict[str, Any]:
        """Empty where the arguments are no JSON object."""
        value = parsed(self.arguments)
        return value if isinstance(value, dict) else {}

    @property
    def result(self) -> str | None:
        """What the model was shown; else what the tool returned or raised. None where nothing is recorded."""
        if self.shown is not None or self.ran is None or self.ran.has_gap("output"):
            return self.shown
        return self.ran.failure.message if self.ran.output is None and self.ran.failure else self.ran.output

    def call_evidence(self) -> Evidence:
        call = head(f"{self.tool}({self.arguments})", 160)
        return Evidence(step=self.asked_at.number, line=self.asked_at.line, path="tool_calls", excerpt=call)


class Story(Remembering):
    def __init__(self, moments: Sequence[Moment], *, is_whole: bool) -> None:
        self.moments, self._facts = moments, {}
        self.is_whole = is_whole
        """The recording holds all that the model was given. Without that, nothing can be called invented."""
        turn = 0
        for position, moment in enumerate(moments):
            turn += isinstance(moment, Given) and moment.by_user
            moment.position, moment.turn = position, turn
        self.actions = [moment for moment in moments if isinstance(moment, Action)]
        self.speeches = [moment for moment in moments if isinstance(moment, Speech)]
        self._asked = {moment.turn: moment.text for moment in moments if isinstance(moment, Given) and moment.by_user}

    def asked_before(self, moment: Moment) -> str:
        """What the user said last, if anything."""
        return self._asked.get(moment.turn, "")


def forget_facts(story: Story) -> None:
    """They refer back to what they are about. Without them a story is freed at once, with no search for cycles."""
    for subject in (story, *story.moments):
        subject._facts.clear()


def actions_before(story: Story, moment: Moment) -> list[Action]:
    return story.actions[: bisect_left(story.actions, moment.position, key=lambda action: action.position)]
