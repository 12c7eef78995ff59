"""What a probe found."""

from typing import Literal

from unsilent.experiments.results import Result
from unsilent.model.sheets import Sheet, Table, Tone
from unsilent.report.layout import COLUMNS, prose
from unsilent.report.text import Paint, plain
from unsilent.text.phrasing import counted
from unsilent.text.terminal import width

Overflow = Literal["refuses", "drops-head", "drops-tail", "drops-middle", "drops-all", "drops-some", "unknown"]
OldMessages = Literal["dropped", "dropped-but-first", "not-dropped", "unknown"]
_OVERFLOW = {
    "refuses": "is refused",
    "drops-head": "silently loses its head",
    "drops-tail": "silently loses its tail",
    "drops-middle": "silently loses its middle",
    "drops-all": "is silently dropped whole",
    "drops-some": "silently loses a part",
}
_OLD_MESSAGES = {
    "dropped": "silently loses its oldest messages",
    "dropped-but-first": "silently loses old messages, but keeps the first",
    "not-dropped": "is treated like one long message",
}


class ProbeResult(Result, frozen=True, kw_only=True):
    """`docs/experiments.md` gives the fields. None and `unknown` mean "cannot tell"."""

    target: str
    window: int | None = None
    at_least: int | None = None
    unit: Literal["tokens", "characters"] = "tokens"
    overflow: Overflow = "unknown"
    kept: int | None = None
    old_messages: OldMessages = "unknown"
    evidence: str = ""
    note: str = ""
    saved: bool = False
    requests: int = 0
    tokens: int = 0
    runs: tuple[str, ...] = ()

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        lines = [f"{name:<23}{text}" for name, text in self._rows()]
        if columns < COLUMNS and max(map(width, lines)) > columns:
            lines = [f"{name}: {text}" for name, text in self._rows()]
        return "\n".join(prose(lines, columns))

    def table(self) -> Table:
        return Table(rows=tuple(self._rows()))

    def sheet(self) -> Sheet:
        rows = dict(self._rows())
        verdict = f"the window is {rows['window']}" if self.window or self.at_least else "cannot tell the window"
        verdict += f", and a longer message {_OVERFLOW[self.overflow]}" if self.overflow in _OVERFLOW else ""
        is_silent = self.overflow.startswith("drops") or self.old_messages.startswith("dropped")
        tone: Tone = "bad" if is_silent else "good" if self.window and self.overflow == "refuses" else "neutral"
        parts = (Table(rows=tuple(self._rows()[1:])),)
        return Sheet(kind="probe", subject=self.target, verdict=verdict, tone=tone, parts=parts, runs=self.runs)

    def _rows(self) -> list[tuple[str, str]]:
        window = f"at least {self.at_least:,} tokens" if self.at_least else "cannot tell"
        if self.window:
            limit = " of plain English; the limit is in characters or bytes" * (self.unit != "tokens")
            window = f"{self.window:,} tokens{limit}"
        kept = f"; {self.kept:,} tokens are kept" if self.kept and self.overflow in _OVERFLOW else ""
        rows = [
            ("target", self.target),
            ("window", window),
            ("a longer message", _OVERFLOW.get(self.overflow, "cannot tell") + kept),
            ("a longer conversation", _OLD_MESSAGES.get(self.old_messages, "cannot tell")),
            ("evidence", self.evidence),
            ("note", self.note),
            ("cost", f"{counted(self.requests, 'request')}, {counted(self.tokens, 'token')}"),
            ("saved", "`check`, `run` and `budget` now use this window" * self.saved),
        ]
        return [row for row in rows if row[1]]
