"""Two runs, side by side in a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from unsilent.diagnosis.nesting import groups_of
from unsilent.report.diff.comparing import Comparison, Difference, Row, Side
from unsilent.report.diff.items import Item
from unsilent.report.layout import folded, one_line
from unsilent.report.text import Paint, headline
from unsilent.text.phrasing import counted
from unsilent.text.terminal import padded, width

_SIDE_BY_SIDE = 76
_SHARED_ROWS, _ROWS_AFTER, _CHANGES = 4, 30, 6
_TURNS = 4
_ASPECTS = {
    "prompt": "the prompt",
    "tool choice": "the choice of tool",
    "arguments": "the arguments",
    "result": "the result",
    "answer": "the model's words",
}
_LEGEND = "= the same   ~ another result   ! different   < only A   > only B"


class DiffText:
    def __init__(self, *, columns: int, paint: Paint) -> None:
        self._columns, self._paint = columns, paint

    def render(self, found: Comparison, names: Sequence[str]) -> str:
        sides = {"A": found.a, "B": found.b}
        blocks = [[line for pair in zip(sides.items(), names, strict=True) for line in self._side(*pair[0], pair[1])]]
        first, in_calls = found.first_difference, found.first_difference_in_calls
        if first is None:
            same = "no difference in prompts, calls, results or answers, apart from any times and generated ids"
            blocks.append(folded(same if found.rows else "neither has a prompt, a call or an answer", self._columns, 3))
        else:
            at = next(number for number, row in enumerate(found.rows) if row.differs)
            blocks += [list(self._shared(found.rows[:at])), list(self._difference("first difference", first))]
            if in_calls is None:
                blocks.append(["their calls and results are the same"] * bool(found.a.calls))
            elif first.aspect in ("prompt", "answer"):
                blocks.append(list(self._difference("first difference in calls", in_calls)))
            blocks.append(list(self._after(found.rows[at + 1 :])))
        blocks += [list(self._findings(letter, side)) for letter, side in sides.items()]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _side(self, letter: str, side: Side, name: str) -> Iterator[str]:
        facts = [name, counted(side.steps, "step"), counted(side.calls, "tool call"), *side.models[:3]]
        for number, line in enumerate(folded(", ".join(facts), self._columns - 3, 4)):
            yield f"{self._paint(' ' if number else letter, 'strong')}  {line}"

    def _shared(self, rows: Sequence[Row]) -> Iterator[str]:
        items = [row.a for row in rows if row.a]
        if items:
            yield self._paint("both start with", "strong")
        hidden = len(items) - _SHARED_ROWS if len(items) > _SHARED_ROWS + 1 else 0
        for number, item in enumerate(items):
            if hidden and number == 2:
                yield self._paint(f"  ({hidden:,} more)", "faint")
            if not 2 <= number < 2 + hidden:
                yield f"  {_cell(item, self._columns - 2)}"

    def _difference(self, title: str, difference: Difference) -> Iterator[str]:
        yield self._paint(f"{title}: {_ASPECTS[difference.aspect]}", "warning")
        if not difference.changes or difference.aspect == "result":
            for letter, item in (("A", difference.a), ("B", difference.b)):
                yield f"  {letter}  {_cell(item, self._columns - 5) or '(has no such step)'}"
        elif difference.a and difference.b:
            what = difference.a.tool or difference.a.kind
            place = f"{what}, at step {difference.a.step} of A and step {difference.b.step} of B"
            yield f"  {one_line(place, self._columns - 2)}"
        for change in difference.changes[:_CHANGES]:
            yield from [f"  {self._paint(one_line(change.path, self._columns - 2), 'strong')}"] * bool(change.path)
            yield from [""] * (not change.path and difference.aspect == "result")
            for letter, text in (("A", change.a), ("B", change.b)):
                lines = folded("(absent)" if text is None else text, self._columns - 7, 2) or ["(blank)"]
                yield from (f"    {' ' if number else letter}  {line}" for number, line in enumerate(lines))
        if more := len(difference.changes[_CHANGES:]) + difference.more_changes:
            yield self._paint(f"  ({counted(more, 'more difference')} in it)", "faint")

    def _after(self, rows: Sequence[Row]) -> Iterator[str]:
        if not rows:
            return
        calls = [row for row in rows[:-1] if any(item.kind == "call" for item in (row.a, row.b) if item)]
        talk = len(rows) - 1 - len(calls)
        if is_talkative := bool(calls) and talk > _TURNS:
            rows = [*calls, rows[-1]]
        shown: list[Row | int] = []
        for is_same, stretch in groupby(rows, key=lambda row: row.differs is None):
            alike = list(stretch)
            shown += [len(alike)] if is_same and len(alike) > 2 else alike
        half = (self._columns - 5) // 2
        is_wide = self._columns >= _SIDE_BY_SIDE
        yield self._paint(f"{'after that, A':<{half + 5}}and B" if is_wide else "after that", "strong")
        hidden = range(_ROWS_AFTER - 5, len(shown) - 5) if len(shown) > _ROWS_AFTER + 1 else range(0)
        for number, row in enumerate(shown):
            if number in hidden[:1]:
                count = sum(each if isinstance(each, int) else 1 for each in shown[hidden.start : hidden.stop])
                yield self._paint(f"  ({count:,} more; --format json has them all)", "faint")
            if number in hidden:
                continue
            if isinstance(row, int):
                yield self._paint(f"  ({row:,} the same)", "faint")
            elif is_wide:
                line = f"  {padded(_cell(row.a, half), half)} {_sign(row)} {_cell(row.b, half)}".rstrip()
                yield line if row.differs else self._paint(line, "faint")
            else:
                sides = (("A", row.a), ("B", row.b)) if row.differs else (("A", row.a),)
                yield from (f"  {_sign(row)} {name} {_cell(it, self._columns - 6)}" for name, it in sides if it)
        if is_talkative:
            yield self._paint(f"  ({counted(talk, 'turn')} of talk left out)", "faint")
        yield from (self._paint(line, "faint") for line in folded(_LEGEND, self._columns, 3))

    def _findings(self, letter: str, side: Side) -> Iterator[str]:
        if side.only_here:
            yield self._paint(f"only {letter} has", "strong")
        for group in groups_of(side.only_here):
            for finding in group.findings:
                indent = "  " if finding is group.main else "    "
                for number, line in enumerate(folded(headline(finding), self._columns - 6, 3)):
                    yield indent + "  " * bool(number) + self._paint(line, finding.severity)


def _sign(row: Row) -> str:
    if row.a and row.b:
        return "=" if row.differs is None else "~" if row.differs == "result" else "!"
    return "<" if row.a else ">"


def _cell(item: Item | None, columns: int) -> str:
    if item is None:
        return ""
    status = f"  [{item.status}]" if item.status not in ("", "ok") else ""
    step = f"{item.step:>3}  "
    name = item.tool if item.kind == "call" else "says:" if item.kind == "answer" else f"{item.kind}:"
    return step + one_line(f"{name} {item.summary}", columns - len(step) - width(status)) + status
