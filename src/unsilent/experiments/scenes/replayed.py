"""The result of running a program against a scene."""

from functools import cached_property

import msgspec

from unsilent.experiments.results import Result
from unsilent.experiments.scenes.changes import Change, changes, figures_of
from unsilent.experiments.scenes.director import Director
from unsilent.experiments.scenes.replies import Served
from unsilent.experiments.scenes.scene import Scene
from unsilent.model import Settings
from unsilent.model.sheets import Part, Prose, Sheet, Table, Tone
from unsilent.protocols.values import Json
from unsilent.report import Report
from unsilent.report.jsonreport import json_document
from unsilent.report.layout import COLUMNS, prose
from unsilent.report.text import Paint, plain
from unsilent.text.phrasing import counted

_DIFFERENCES_SHOWN = 5


class Replayed(Result, frozen=True, dict=True, eq=False):
    _frozen: Scene
    scene: Scene
    """The new recording."""
    _settings: Settings
    _director: Director
    status: int
    output: str
    errors: str

    @property
    def stopped(self) -> str:
        """Why the program was stopped; empty if it was not."""
        return self._director.stopped

    @property
    def served(self) -> tuple[Served, ...]:
        return tuple(self._director.served)

    @property
    def _made_up(self) -> int:
        return self._director.vectors.made if self._director.vectors else 0

    @property
    def stale(self) -> list[int]:
        """The scene's steps whose replies were given to another request."""
        return [served.step for served in self.served if served.stale]

    @cached_property
    def report(self) -> Report:
        """The findings of the new recording."""
        return self.scene.report(self._settings)

    @cached_property
    def changes(self) -> list[Change]:
        is_whole = not (self.stopped or self._director.reached) and (not self.status or not self._director.unused)
        return list(changes(self._frozen, self.scene, self._settings, is_whole=is_whole))

    def as_json(self) -> Json:
        director = self._director
        return {
            "status": self.status,
            "stopped": self.stopped or None,
            "output": self.output,
            "runs": list(self.scene.runs),
            "calls": msgspec.to_builtins(self.served),
            "calls_not_made": director.unused,
            "tools_frozen": director.stood_in,
            "tools_run": director.ran,
            "refused": director.refused,
            "vectors_made_up": self._made_up,
            "changes": msgspec.to_builtins(self.changes),
        }

    def lines(self) -> list[str]:
        director = self._director
        served = f"{counted(len(self.served), 'model call')} and {counted(len(director.stood_in), 'result')}"
        is_same = self.served and not any(each.differences for each in self.served)
        lines = [f"replayed {served}" + "; each request is as it was" * bool(is_same)]
        for each in self.served:
            if each.differences:
                lines.append(f"step {each.step}: the request differs, so the frozen reply is stale")
                lines += [f"  {line}" for line in each.differences[:_DIFFERENCES_SHOWN]]
                more = len(each.differences) - _DIFFERENCES_SHOWN
                lines += [f"  and {more:,} more"] * (more > 0)
            elif each.stale:
                lines.append(f"step {each.step}: the reply was already stale when it was frozen")
        if self._made_up:
            searches = [each.event.head for each in self.scene.steps if each.step.kind == "retrieval"]
            is_frozen = searches and all(head.get("frozen") for head in searches)
            order = "" if is_same or is_frozen else "; what a search finds beyond the frozen documents is arbitrary"
            lines.append(f"made up {counted(self._made_up, 'vector')}{order}")
        lines += [f"really ran: {', '.join(dict.fromkeys(director.ran))}"] * bool(director.ran)
        lines += [f"refused, being offline: {what}" for what in director.refused]
        if self.stopped:
            lines.append(f"stopped {self.stopped}")
        elif director.unused:
            lines.append(f"model calls that the program did not make: step {', '.join(map(str, director.unused))}")
        lines += [f"the program's exit status is {self.status}"] * bool(self.status and not self.stopped)
        return [*lines, *(f"{change.rule}: {change.text}" for change in self.changes)]

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        return "\n".join(prose(self.lines(), columns))

    def to_json(self) -> str:
        return json_document(self.as_json())

    def table(self) -> Table:
        rows = ((each.step, "yes" if each.stale else "no", "\n".join(each.differences)) for each in self.served)
        return Table(header=("step", "stale", "differences"), rows=tuple(rows))

    def sheet(self) -> Sheet:
        states, lines = {change.state for change in self.changes}, self.lines()
        has_failed = self.stopped or self.status or not self.served or states & {"same", "changed", "new"}
        tone: Tone = "bad" if has_failed else "neutral" if self.stale and states != {"gone"} else "good"
        outcome = [f"{change.rule}: {change.text}" for change in self.changes]
        verdict = f"stopped {self.stopped}" if self.stopped else outcome[0] if outcome else lines[0]
        parts: tuple[Part, ...] = (*figures_of(self.changes), Prose("\n".join(lines), "verbatim"))
        runs = tuple(self.scene.runs)
        return Sheet(kind="replay", subject=self._frozen.source, verdict=verdict, tone=tone, parts=parts, runs=runs)
