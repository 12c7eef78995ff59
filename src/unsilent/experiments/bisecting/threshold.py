"""What a search found, and how it reads."""

from typing import Literal

from msgspec import Struct

from unsilent.experiments.bisecting.units import End, Unit
from unsilent.experiments.results import Result
from unsilent.model.sheets import Columns, Part, Prose, Series, Sheet, Table
from unsilent.report.layout import COLUMNS, prose
from unsilent.report.tables import fitted
from unsilent.report.text import Paint, plain
from unsilent.text.phrasing import counted, listed
from unsilent.text.terminal import printable

_LOST = {
    "head": "the first records are lost (the head)",
    "tail": "the last records are lost (the tail)",
    "middle": "the records in the middle are lost",
    "both ends": "the first and the last records are lost",
    "scattered": "records are lost here and there",
    "all": "no record arrives",
}


class Measure(Struct, frozen=True, kw_only=True):
    """The most records of one kind that all arrived, and the size of the messages that held them."""

    kind: str
    records: int
    characters: int
    bytes: int
    tokens: int
    limited: bool
    """False if nothing was lost up to the maximum."""


class BisectResult(Result, frozen=True, kw_only=True):
    records: int
    """The most records, like those given, that all get through."""
    characters: int
    bytes: int
    tokens: int
    limited: bool
    """False if nothing was lost up to the maximum, which `records` then is."""
    lost: End | None = None
    error: str = ""
    """How the target fails with one record more, if it does."""
    unit: Unit | None = None
    """None unless the evidence leaves exactly one."""
    possible_units: tuple[Unit, ...] = ()
    limit: tuple[int, int] | None = None
    """The least and the most that the limit can be, in the possible units, where they agree on that."""
    counted_by: Literal["request", "answer"]
    tokenizer: str | None = None
    """None if tokens are estimated."""
    varied: bool = False
    """The same records did not always have the same fate."""
    replaced: str = ""
    """Of a program: the tool whose result was replaced."""
    trials: int
    measures: tuple[Measure, ...]

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        heading = self._columns()
        table = fitted(heading, self._rows(), columns - 2, right=range(1, len(heading)))
        lines = [*self._findings(), "", *(f"  {line}".rstrip() for line in table), "", self._method()]
        return "\n".join(prose(lines, columns))

    def table(self) -> Table:
        rows = (
            (m.kind, m.records, m.characters, m.bytes, m.tokens, "yes" if m.limited else "no") for m in self.measures
        )
        return Table(header=("kind", *self._columns()[1:], "limited"), rows=tuple(rows))

    def sheet(self) -> Sheet:
        verdict, *others = self._findings()
        parts: list[Part] = [
            *map(Prose, others),
            Table(header=tuple(self._columns()), rows=tuple(map(tuple, self._rows()))),
        ]
        if self.unit:
            sizes = (Series("got through", tuple(getattr(each, self.unit) for each in self.measures)),)
            figure = Columns(
                title=f"every kind of text stops near the same number of {self.unit}",
                across="text",
                unit=self.unit,
                labels=tuple(each.kind for each in self.measures),
                series=sizes,
                limit=self.limit[0] if self.limit else None,
                limit_name="limit",
            )
            parts.append(figure)
        parts.append(Prose(self._method(), "note"))
        return Sheet(kind="bisect", subject=self.replaced or "records", verdict=verdict, parts=tuple(parts))

    def _findings(self) -> list[str]:
        if not self.limited:
            inside = ["a cut inside the tool itself is not seen, since its result is replaced"] * bool(self.replaced)
            return [f"no limit found: all {self.records:,} records get through, and no more were tried", *inside]
        beyond = f"it fails: {self.error}" if self.error else _LOST[self.lost or "all"]
        verb = "gets" if self.records == 1 else "get"
        lines = [f"{counted(self.records, 'record')} {verb} through; with more, {beyond}", self._about_unit()]
        if self.counted_by == "answer" and not self.error:
            lines.append("a record that the model got and did not list looks lost too")
        return lines + ["the same records did not always have the same fate, so this is approximate"] * self.varied

    def _about_unit(self) -> str:
        if not self.possible_units:
            return "no one unit fits all kinds of record: there may be two limits, or one in words or lines"
        amount = ""
        if self.limit:
            low, high = self.limit
            amount = f": {low:,}" if low == high else f": between {low:,} and {high:,}"
        if self.unit:
            return f"the limit is in {self.unit}{', not tokens' * (self.unit in ('characters', 'bytes'))}{amount}"
        others = ", not tokens" * ("tokens" not in self.possible_units)
        units = listed(self.possible_units, "or")
        if self.possible_units == ("characters", "bytes") and all(m.characters == m.bytes for m in self.measures):
            return f"the limit is in {units}{others}{amount} (only ASCII is sent, in which the two are the same)"
        return f"the limit is in {units}{others}{amount} (the evidence does not separate them)"

    def _columns(self) -> list[str]:
        return ["most that got through", "records", "characters", "bytes", "tokens"]

    def _rows(self) -> list[list[str]]:
        return [
            [m.kind, *(f"{n:,}{'+' * (not m.limited)}" for n in (m.records, m.characters, m.bytes, m.tokens))]
            for m in self.measures
        ]

    def _method(self) -> str:
        where = "in what was sent" if self.counted_by == "request" else "by the model's answers"
        tokens = f"by {printable(self.tokenizer)}" if self.tokenizer else "estimated"
        replaced = f" in place of {printable(self.replaced)}" * bool(self.replaced)
        return (
            f"{counted(self.trials, 'trial')}{replaced}, counted {where}; sizes are of whole messages, tokens {tokens}"
        )
