"""The result of asking a real model."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from unsilent.experiments.results import Result
from unsilent.experiments.scenes.changes import Change
from unsilent.model.sheets import Part, Prose, Series, Shares, Sheet, Table, Tone
from unsilent.protocols.values import Json
from unsilent.report.jsonreport import json_document
from unsilent.report.layout import COLUMNS, prose
from unsilent.report.text import Paint, plain
from unsilent.text.phrasing import head

_ANSWER_CHARS = 600
_CAME = {True: "yes", False: "no", None: "not known"}


class Attempt(Struct, frozen=True, kw_only=True):
    shows: bool | None
    """Whether the symptom came; None if the attempt broke down for another reason."""
    answer: str
    problem: str = ""
    changes: tuple[Change, ...] = ()
    runs: tuple[str, ...] = ()


class Verdict(Result, frozen=True):
    symptom: str
    """Empty if there is none to judge by, and the answers are only shown."""
    control: tuple[Attempt, ...]
    change: str
    changed: tuple[Attempt, ...]
    subject: str = ""

    @property
    def every_time(self) -> bool:
        return all(attempt.shows for attempt in self.control)

    @property
    def confirmed(self) -> bool | None:
        """The control kept the symptom every time, and the change removed it every time. None without either."""
        return (
            self.every_time and all(each.shows is False for each in self.changed)
            if self.changed and self.symptom
            else None
        )

    def as_json(self) -> Json:
        attempts = {"control": msgspec.to_builtins(self.control), "changed": msgspec.to_builtins(self.changed)}
        verdict = {"every_time": self.every_time, "confirmed": self.confirmed}
        return {"symptom": self.symptom, "change": self.change or None, **verdict, **attempts}

    def lines(self) -> list[str]:
        if not self.symptom:
            return [*_answers("unchanged", self.control), *_answers(self.change, self.changed), self._conclusion()]
        lines = [f"the symptom: {self.symptom}", *_told("unchanged" if self.changed else "live", self.control)]
        if self.changed:
            lines += _told(self.change, self.changed)
        return [*lines, self._conclusion()]

    def _conclusion(self) -> str:
        if not self.symptom:
            return "not judged: compare the answers, or say what a good one holds with --expect TEXT"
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

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        return "\n".join(prose(self.lines(), columns))

    def to_json(self) -> str:
        return json_document(self.as_json())

    def _arms(self) -> dict[str, tuple[Attempt, ...]]:
        return {"unchanged": self.control, self.change: self.changed} if self.changed else {"live": self.control}

    def table(self) -> Table:
        rows = ((arm, _CAME[a.shows], a.answer, a.problem) for arm, attempts in self._arms().items() for a in attempts)
        return Table(header=("attempt", "symptom", "answer", "problem"), rows=tuple(rows))

    def sheet(self) -> Sheet:
        arms = self._arms()
        parts: list[Part] = [Prose("\n".join(self.lines()[:-1]), "verbatim")]
        if self.symptom:
            names = {True: "the symptom came", False: "it did not", None: "broke down"}
            series = (Series(names[s], tuple(sum(a.shows is s for a in arm) for arm in arms.values())) for s in names)
            figure = Shares(
                title="attempts", labels=tuple(arms), series=tuple(series), tones=("bad", "good", "neutral")
            )
            said = [line for label, attempts in arms.items() for line in _answers(label, attempts)]
            parts = [figure, *parts, Prose("\n".join(said), "verbatim")]
        came = {attempt.shows for attempt in self.control}
        tone: Tone = "good" if self.confirmed or came == {False} else "bad" if True in came else "neutral"
        runs = tuple(run for attempts in arms.values() for attempt in attempts for run in attempt.runs)
        verdict = self._conclusion()
        return Sheet(
            kind="replay --live", subject=self.subject, verdict=verdict, tone=tone, parts=tuple(parts), runs=runs
        )


def _answers(label: str, attempts: Sequence[Attempt]) -> list[str]:
    said = Counter(a.problem or f'"{head(" ".join(a.answer.split()), _ANSWER_CHARS)}"' for a in attempts)
    return [f"{label}:", *(f"  {times} of {len(attempts)}: {text}" for text, times in said.items())]


def _told(label: str, attempts: Sequence[Attempt]) -> list[str]:
    details = [attempt.problem for attempt in attempts if attempt.problem]
    details += [f"{change.rule}: {change.text}" for attempt in attempts for change in attempt.changes]
    came = sum(bool(attempt.shows) for attempt in attempts)
    return [f"{label}: in {came} of {len(attempts)} attempts", *(f"  {line}" for line in dict.fromkeys(details))]
