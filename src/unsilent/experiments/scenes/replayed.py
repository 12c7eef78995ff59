"""The result of running a program against a scene."""

from functools import cached_property
from html import escape

import msgspec

from unsilent.experiments.scenes.changes import Change, changes
from unsilent.experiments.scenes.director import Director
from unsilent.experiments.scenes.scene import Scene
from unsilent.model import Settings
from unsilent.protocols.values import Json
from unsilent.report import Report
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable

_DIFFERENCES_SHOWN = 5


class Replayed:
    def __init__(
        self, frozen: Scene, scene: Scene, settings: Settings, director: Director, status: int, output: str, errors: str
    ) -> None:
        self._frozen, self._settings, self._director = frozen, settings, director
        self.scene = scene
        """The new recording."""
        self.status, self.output, self.errors = status, output, errors
        self.stopped = director.stopped
        """Why the program was stopped; empty if it was not."""
        self.served = tuple(director.served)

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
        lines += [f"really ran: {', '.join(dict.fromkeys(director.ran))}"] * bool(director.ran)
        lines += [f"refused, being offline: {what}" for what in director.refused]
        if self.stopped:
            lines.append(f"stopped {self.stopped}")
        elif director.unused:
            lines.append(f"model calls that the program did not make: step {', '.join(map(str, director.unused))}")
        lines += [f"the program's exit status is {self.status}"] * bool(self.status and not self.stopped)
        return [*lines, *(f"{change.rule}: {change.text}" for change in self.changes)]

    def __str__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"
