"""The result of asking a real model."""

from collections.abc import Sequence
from html import escape

import msgspec
from msgspec import Struct

from unsilent.experiments.scenes.changes import Change
from unsilent.protocols.values import Json
from unsilent.text.terminal import printable


class Attempt(Struct, frozen=True, kw_only=True):
    shows: bool | None
    """Whether the symptom came; None if the attempt broke down for another reason."""
    answer: str
    problem: str = ""
    changes: tuple[Change, ...] = ()
    runs: tuple[str, ...] = ()


class Verdict:
    def __init__(self, symptom: str, control: Sequence[Attempt], change: str, changed: Sequence[Attempt]) -> None:
        self.symptom, self.control, self.change, self.changed = symptom, tuple(control), change, tuple(changed)

    @property
    def every_time(self) -> bool:
        return all(attempt.shows for attempt in self.control)

    @property
    def confirmed(self) -> bool | None:
        """The control kept the symptom every time, and the change removed it every time. None without a change."""
        return self.every_time and all(each.shows is False for each in self.changed) if self.changed else None

    def as_json(self) -> Json:
        attempts = {"control": msgspec.to_builtins(self.control), "changed": msgspec.to_builtins(self.changed)}
        verdict = {"every_time": self.every_time, "confirmed": self.confirmed}
        return {"symptom": self.symptom, "change": self.change or None, **verdict, **attempts}

    def lines(self) -> list[str]:
        lines = [f"the symptom: {self.symptom}", *_told("unchanged" if self.changed else "live", self.control)]
        if self.changed:
            lines += _told(self.change, self.changed)
        return [*lines, self._conclusion()]

    def _conclusion(self) -> str:
        if any(attempt.shows is None for attempt in (*self.control, *self.changed)):
            return "not confirmed: some attempts broke down" if self.changed else "not known: some attempts broke down"
        if not self.changed:
            if self.every_time:
                return "the fault comes every time"
            return "the fault comes only sometimes" if any(a.shows for a in self.control) else "the fault did not come"
        if self.confirmed:
            return "confirmed: the change removes the symptom, and the control keeps it"
        if not self.every_time:
            return "not confirmed: the control does not keep the symptom every time"
        return "not confirmed: the change does not remove the symptom every time"

    def __str__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def _told(label: str, attempts: Sequence[Attempt]) -> list[str]:
    details = [attempt.problem for attempt in attempts if attempt.problem]
    details += [f"{change.rule}: {change.text}" for attempt in attempts for change in attempt.changes]
    came = sum(bool(attempt.shows) for attempt in attempts)
    return [f"{label}: in {came} of {len(attempts)} attempts", *(f"  {line}" for line in dict.fromkeys(details))]
