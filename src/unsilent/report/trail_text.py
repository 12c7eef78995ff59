"""The tool-only timeline for a terminal."""

import re
from collections.abc import Iterator, Sequence

from unsilent.report.digests import TROUBLE, arguments_of, result_of, shortfall_of, size_of, status_of, usual_folder
from unsilent.report.layout import COLUMNS, folded, one_line
from unsilent.report.review import Review
from unsilent.report.text import Paint, plain
from unsilent.report.timeline_text import details_of, marks, status_in_words
from unsilent.report.trail import Entry
from unsilent.story import Action, Given, Speech
from unsilent.story.effects import effect_of
from unsilent.text.local_time import duration
from unsilent.text.phrasing import counted, first_few
from unsilent.text.terminal import width

LONG_TRAIL = 40
"""With more entries, a call that went well takes one line."""
_FOLDER = "<dir>"
_MAX_DEPTH = 6
_MIN_COLUMNS = 20
_NAME_COLUMNS = 40
_ANSWER_LINES = 3
_LABELS_SHOWN = 6


class TrailText:
    def __init__(self, review: Review, *, columns: int = COLUMNS, paint: Paint = plain) -> None:
        self._review, self._columns, self._paint = review, columns, paint
        self._folder = usual_folder(review.actions)

    def lines(self, trail: Sequence[tuple[Entry, int]], *, is_terse: bool = False, bare: bool = False) -> list[str]:
        """`is_terse`: one line for what went well. `bare`: one line for everything, and no findings."""
        cells = [(self._label(entry), self._status(entry)) for entry, _ in trail]
        digits, letters = (max((len(cell[n]) for cell in cells), default=0) for n in (0, 1))
        lines = []
        for (entry, depth), (label, status) in zip(trail, cells, strict=True):
            role = "error" if status in TROUBLE else "warning" if status == "empty" else "faint"
            nesting = "  " * min(depth, _MAX_DEPTH)
            indent = " " * (digits + letters + 4) + nesting
            room = max(_MIN_COLUMNS, self._columns - len(indent))
            first, *rest = self._entry(entry, room, bare or (is_terse and not (entry.is_trouble or entry.findings)))
            rest += marks(() if bare else entry.findings, room, self._paint, label)
            lines.append(f"{label:>{digits}}  {self._paint(f'{status:<{letters}}', role)}  {nesting}{first}".rstrip())
            lines += [indent + line for line in rest]
        if self._folder and any(_FOLDER in line for line in lines):
            lines += [self._paint(line, "faint") for line in folded(f"{_FOLDER} is {self._folder}", self._columns, 3)]
        return lines

    def _label(self, entry: Entry) -> str:
        if entry.kind in ("user", "thread"):
            return ""
        return self._review.label(entry.moment) if entry.moment else str(entry.step.number)

    def _status(self, entry: Entry) -> str:
        if entry.action:
            return status_of(entry.action)
        if entry.kind == "step":
            return "failed" if entry.step.failure else ""
        is_answer = entry.moment is not None and entry.moment is self._review.answer
        return "answer" if is_answer else "" if entry.kind == "thread" else entry.kind

    def _entry(self, entry: Entry, room: int, is_terse: bool) -> Iterator[str]:
        moment = entry.moment
        if isinstance(moment, Action):
            yield from self._call(entry, moment, room, is_terse)
        elif isinstance(moment, Speech) and moment is self._review.answer and not is_terse:
            yield from folded(" ".join(moment.text[: 8 * room].split()), room, _ANSWER_LINES) or [""]
        elif isinstance(moment, Speech | Given):
            yield one_line(moment.text, room)
        elif entry.kind == "thread":
            title = "sub-agent" if entry.children else "next conversation"
            yield self._paint(one_line(f"{title}, from step {entry.step.number}", room), "faint")
        else:
            row = self._review.timeline.row(entry.step)
            status = status_in_words(row)
            yield self._headed(f"{row.kind} {row.name}", "" if status in ("ok", "error") else status, row.site, room)
            for label, text in details_of(row, entry.step):
                if row.kind != "model" or label in ("error", "gap"):
                    yield f"  {self._paint(label, 'faint')} {one_line(text, room - len(label) - 3)}"

    def _call(self, entry: Entry, action: Action, room: int, is_terse: bool) -> Iterator[str]:
        name = "retry " * entry.is_retry + (action.tool or "(unnamed tool)")
        size, result = size_of(action, min(room, 2 * _NAME_COLUMNS) - 3), result_of(action)
        row = self._review.timeline.row(action.ran) if action.ran else None
        if effect_of(action).kind == "idle" and status_of(action) == "ok" and not effect_of(action).command:
            yield self._headed(name, "", f"folded, {counted(len(action.arguments), 'char')}", room)
        elif is_terse:
            yield self._headed(name, arguments_of(action), size, room)
        else:
            place = [duration(row.latency) if row.latency else "", row.site] if row else []
            yield self._headed(name, arguments_of(action), ", ".join(filter(None, place)), room)
            if row and row.status not in ("ok", "error"):
                result = row.status + f": {result}" * bool(result)
            elif row and row.error and row.error.type and row.error.type not in result:
                result = f"{row.error.type}: {result}"
            if action.result is not None or result:
                yield self._headed("", f"-> {result or '(nothing)'}", size, room)
            yield from (self._paint(line, "warning") for line in folded(shortfall_of(action), room, 2))
        if entry.repeats:
            steps = first_few([self._review.label(repeat) for repeat in entry.repeats], _LABELS_SHOWN)
            again = f"repeated with the same result at {steps}"
            yield from (self._paint(f"  {line}", "warning") for line in folded(again, room - 2, 2))

    def _headed(self, name: str, text: str, aside: str, room: int) -> str:
        if self._folder:
            text = re.sub(rf"{re.escape(self._folder)}(?![\w.@+-])", _FOLDER, text)
        name = one_line(name, min(_NAME_COLUMNS, room) if text else room)
        aside = f"  [{one_line(aside, room // 2)}]" if aside else ""
        left = room - width(name) - 2 * bool(name)
        if left - width(aside) < min(_MIN_COLUMNS, len(text)) - 2 * (not text):
            aside = ""
        text = one_line(text, left - width(aside)) if left > 3 else ""
        parts = [self._paint(name, "strong")] * bool(name) + [text] * bool(text)
        return "  ".join(parts) + (self._paint(aside, "faint") if aside else "")


def tally(review: Review) -> str:
    statuses = [status_of(action) for action in review.actions]
    words = {"failed": "failed", "no tests": "ran no tests", "no result": "with no result", "empty": "empty"}
    counts = [f"{statuses.count(status):,} {said}" for status, said in words.items() if status in statuses]
    return counted(len(statuses), "tool call") + (f" ({', '.join(counts)})" if counts else "")
