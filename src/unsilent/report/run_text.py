"""What `show` prints: each view of one run, and under it the commands that lead on."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from unsilent.model import SEVERITIES, Step
from unsilent.report.digests import arguments_in_full, status_of
from unsilent.report.layout import folded, one_line
from unsilent.report.review import Review
from unsilent.report.tables import fitted
from unsilent.report.text import Paint, command
from unsilent.report.timeline_text import TimelineText, section
from unsilent.report.trail import Entry, trail_of
from unsilent.report.trail_text import LONG_TRAIL, TrailText, tally
from unsilent.report.walk_text import WalkText
from unsilent.story import Action
from unsilent.text.phrasing import counted, first_few, listed
from unsilent.text.terminal import printable

_TOOLS_SHOWN = 12


class Filter(Struct, frozen=True):
    errors: bool = False
    tools: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.errors or bool(self.tools)

    def applied(self, review: Review) -> list[tuple[Entry, int]]:
        return [(entry, depth) for entry, depth in trail_of(review) if self._keeps(entry)]

    def _keeps(self, entry: Entry) -> bool:
        name = entry.action.tool if entry.action else entry.step.name if entry.kind == "step" else None
        is_named = name is not None and any(name == tool or fnmatchcase(name, tool) for tool in self.tools)
        return (entry.is_trouble or not self.errors) and (is_named or not self.tools)


class RunText:
    def __init__(self, review: Review, name: str, *, columns: int, paint: Paint) -> None:
        self._review, self._name, self._columns, self._paint = review, name, columns, paint
        self._steps = TimelineText(columns=columns, paint=paint)

    def timeline(self, only: Filter, *, models: bool) -> tuple[str, str]:
        review = self._review
        if models or not (review.actions or only):
            body = self._steps.render(review.timeline, review.diagnosis.findings)
            return "\n".join([body, *self._verdict()]), self._hints({"for one step in full": "--step N"})
        trail = only.applied(review)
        text = TrailText(review, columns=self._columns, paint=self._paint)
        lines = text.lines(trail, is_terse=len(trail) > LONG_TRAIL and not only) or self._why_empty(only)
        lines = [*self._heading(), "", *lines, *self._steps.ending(review.timeline, is_shown=False), *self._verdict()]
        hints = {"for one step in full": "--step N", "to read it in five steps": "--read"}
        if calls := len(review.run.calls):
            hints[f"to unfold {counted(calls, 'model call')}"] = "--models"
        if len(trail) > LONG_TRAIL and not only:
            hints["for what went wrong"] = "--errors"
        return "\n".join(lines), self._hints(hints)

    def walk(self) -> tuple[str, str]:
        text = WalkText(self._review, columns=self._columns, paint=self._paint)
        lines = [*self._heading(), *text.lines(), *self._verdict()]
        hints = {"for one step in full": "--step N"}
        return "\n".join(lines), self._hints(hints, f"to share it: {command('brief', self._name)}")

    def step(self, whole: Step | Action) -> tuple[str, str]:
        if isinstance(whole, Step):
            return self._steps.render_step(self._review.timeline, whole), ""
        title = f"{self._review.label(whole)}  tool {self._paint(printable(whole.tool), 'strong')}  {status_of(whole)}"
        lines = [*self._heading(), "", title, *section("arguments", arguments_in_full(whole), self._paint)]
        if whole.result is not None:
            lines += section(f"result, as step {whole.step.number} sent it to the model", whole.result, self._paint)
        return "\n".join(lines), ""

    def _heading(self) -> list[str]:
        return self._steps.heading(self._review.timeline, tally(self._review))

    def _why_empty(self, only: Filter) -> list[str]:
        tools = list(dict.fromkeys(action.tool for action in self._review.actions))
        if Filter(tools=only.tools).applied(self._review):
            return ["no such step failed, or has an error or a warning"]
        called = f"its tools are {first_few(tools, _TOOLS_SHOWN)}" if tools else "it called no tool"
        return folded(f"the run has no call of {listed(only.tools, 'or')}; {called}", self._columns, 5)

    def _verdict(self) -> list[str]:
        if not (verdict := self._review.diagnosis.classification):
            return []
        first, *rest = folded(f"verdict: {verdict.message}; {verdict.help}", self._columns - 2, 5)
        return ["", self._paint("verdict:", "strong") + first.removeprefix("verdict:"), *(f"  {line}" for line in rest)]

    def _hints(self, flags: dict[str, str], *more: str) -> str:
        """The command is given once, and after that only its flags."""
        (purpose, flag), *rest = flags.items()
        lines = [f"{purpose}: {command('show', self._name)} {flag}"]
        others = [f"{flag} {purpose}" for purpose, flag in rest]
        lines += ["; ".join(others)] if 0 < len("; ".join(others)) <= self._columns else others
        return "\n".join(self._paint(printable(line), "faint") for line in (*lines, *more))


def run_list(reviews: Sequence[Review], file: str, columns: int, paint: Paint) -> str:
    rows = []
    for review in reviews:
        failed = sum(status_of(action) == "failed" for action in review.actions)
        worst = next((group.main.rule for group in review.groups if group.severity != SEVERITIES[-1]), "")
        counts = f"{len(review.run.steps):,}", f"{len(review.actions):,}", f"{failed:,}" if failed else ""
        rows.append((review.run.id, *counts, worst, one_line(review.question, columns)))
    heading = ("run", "steps", "calls", "failed", "finding", "about")
    lines = fitted(heading, rows, columns, right=(1, 2, 3), clip=True, spare=("calls", "steps"))
    hint = f"the file holds {counted(len(reviews), 'run')}; for one of them: {command('show', f'{file}#RUN')}"
    return "\n".join([*lines, "", paint(printable(hint), "faint")])
