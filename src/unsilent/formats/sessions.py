"""What the logs of coding agents share: a clock that only goes forward, permissions, and turning back."""

from collections.abc import Iterable
from typing import Any

from unsilent.formats.times import in_order, read_time
from unsilent.formats.transcript import Transcript
from unsilent.model import Failure, Message, Step


class Session(Transcript):
    """A log has the time at which a thing was over, so a step starts when the one that it waited for ended."""

    now: float | None = None

    def tick(self, time: Any) -> float | None:
        """Moves the clock on, and gives the time before."""
        before, given = self.now, read_time(time)
        self.now = before if given is None else max(given, before or 0)
        return self.now if before is None else before

    def context(self, text: str, path: str) -> None:
        """What the harness told the model, often under the user's name."""
        if text:
            self.tell(Message("system", text), path)

    def unlogged_instructions(self, known: str, path: str) -> None:
        """The system prompt is not in the log, so nothing can be said to have come from nowhere."""
        self.tell(Message("system", known, attachments=1), path)

    def mark(self, name: str, line: int | None) -> None:
        """Something that changed what the model remembers. What came before stays, because it happened."""
        self._add(Step(id="", kind="span", name=name), line, self.now, self.now)

    def crash(self, failure: Failure, line: int | None, time: float | None) -> None:
        """An error that stopped the agent's loop, and that the model was not told of."""
        self._add(Step(id="", kind="exception", name=failure.code or "", failure=failure), line, time, time)

    def decide(self, call_id: str | None, *, approved: bool, line: int | None, started: float | None) -> None:
        call = next((call for call in self._waiting if call.id == call_id), None)
        step = Step(id="", kind="approval", call_id=call_id, remark="approved" if approved else "rejected")
        step.name, step.input = (call.name, call.arguments) if call else ("", None)
        self._add(step, line, started, self.now)


def refuse(result: Step) -> None:
    """The model was given a result, but it only says that the tool was not allowed to run."""
    result.kind, result.remark, result.failure, result.exit_code = "approval", "rejected", None, None


def steps_of(sessions: Iterable[Transcript]) -> list[Step]:
    return in_order([step for session in sessions for step in session.steps])
