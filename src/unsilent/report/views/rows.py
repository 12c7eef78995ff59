"""The timeline's rows. Only those of the page that is asked for are worked out."""

from functools import cached_property

from unsilent.formats.times import read_time
from unsilent.model import Finding, Step
from unsilent.report.digests import TROUBLE, arguments_of, result_of, size_of, status_of
from unsilent.report.review import Review
from unsilent.report.timeline import Row, seconds_between
from unsilent.report.timeline_text import status_in_words
from unsilent.report.trail import Entry, trail_of
from unsilent.report.views.bounds import sliced
from unsilent.report.views.findings import marked
from unsilent.report.views.readable import readable
from unsilent.report.views.replies.steps import Show, TimelineRow, TimelineView
from unsilent.story import Action, Given, Speech
from unsilent.text.phrasing import counted, head
from unsilent.threads import reply_of

Placed = tuple[Entry, int]
_CHARS, _FINDINGS = 200, 5
_ROWS_BEFORE = 10


class Rows:
    def __init__(self, review: Review) -> None:
        self._review = review

    @cached_property
    def trail(self) -> list[Placed]:
        return trail_of(self._review)

    @cached_property
    def _all(self) -> list[Placed]:
        """Every step, and under a model call those of its tool calls that have no step of their own."""
        review = self._review
        ran = {action.ran: action for action in review.actions if action.ran}
        asked: dict[Step, list[Action]] = {}
        for action in (action for action in review.actions if not action.ran):
            asked.setdefault(action.asked_at, []).append(action)
        here: dict[int, list[Finding]] = {}
        for finding in review.diagnosis.findings:
            here.setdefault(finding.step, []).append(finding)
        retries = {entry.action for entry, _ in self.trail if entry.is_retry}
        placed = []
        for step, depth in review.timeline.depths.items():
            entry = Entry("call", step, 0, ran[step]) if step in ran else Entry("step", step, 0)
            entry.findings = here.get(step.number, [])
            placed += [(entry, depth), *((Entry("call", step, 0, call), depth + 1) for call in asked.get(step, ()))]
        for entry, _ in placed:
            entry.is_retry = entry.action in retries
        return placed

    def view(self, show: Show, tool: str | None, around: int | None, offset: int, limit: int) -> TimelineView:
        show = "all" if show == "tools" and not self._review.actions else show
        placed = self._all if show == "all" else self.trail
        if show == "trouble":
            placed = [one for one in placed if one[0].is_trouble]
        if tool:
            placed = [one for one in placed if (one[0].action.tool if one[0].action else one[0].step.name) == tool]
        found = None
        if around is not None and placed:
            found = min(range(len(placed)), key=lambda place: _distance(placed[place][0], around))
            offset = found - min(_ROWS_BEFORE, limit // 2)
        started, ended = self._review.timeline.started, self._review.timeline.ended
        return TimelineView(
            show=show,
            seconds=seconds_between(started, ended),
            rows=sliced(placed, offset, limit, self.row),
            found=found,
        )

    def row(self, placed: Placed) -> TimelineRow:
        (entry, depth), review = placed, self._review
        moment, step, action = entry.moment, entry.step, entry.action
        kind: str = entry.kind
        name = arguments = text = size = status = ""
        if action:
            name, arguments, text = action.tool, arguments_of(action), result_of(action)
            size, status = size_of(action), status_of(action)
        elif isinstance(moment, Given | Speech):
            kind, text = "answer" if moment is review.answer else kind, moment.text
        elif entry.kind == "thread":
            name = "sub-agent" if entry.children else "next conversation"
        else:
            row = review.timeline.row(step)
            kind, name, arguments, status = row.kind, row.name, row.arguments or "", status_in(row)
            text, size = _words_of(step), _size_of(row)
        is_timed = entry.kind == "step" or bool(action and action.ran)
        started = read_time(step.started)
        return TimelineRow(
            label=review.label(moment) if moment else str(step.number),
            step=step.number,
            kind=kind,
            name=head(name, _CHARS),
            depth=depth,
            thread=(action.asked_at if action else step).thread,
            arguments=one_line(arguments),
            text=one_line(text),
            size=size,
            status=status,
            is_trouble=entry.is_trouble or status in TROUBLE,
            is_retry=entry.is_retry,
            times=1 + len(entry.repeats),
            offset=seconds_between(review.timeline.started, started),
            seconds=seconds_between(started, read_time(step.ended)) if is_timed else None,
            findings=[marked(finding) for finding in entry.findings[:_FINDINGS]],
        )


def one_line(text: str, chars: int = _CHARS) -> str:
    """Decoded before it is shortened, as an escape takes six characters."""
    return head(readable(text[: 40 * chars] + "..." * (len(text) > 40 * chars)), chars)


def status_in(row: Row) -> str:
    return "failed" if row.status == "error" else status_in_words(row)


def _distance(entry: Entry, step: int) -> tuple[int, bool]:
    """A row that bears a finding of that step is as near as its own."""
    is_there = any(finding.step == step for finding in entry.findings)
    return 0 if is_there else abs(entry.step.number - step), not is_there


def _words_of(step: Step) -> str:
    if step.failure:
        return ": ".join(filter(None, [step.failure.code, step.failure.message]))
    if reply := reply_of(step):
        return reply.text.strip() or "calls " * bool(reply.tool_calls) + ", ".join(c.name for c in reply.tool_calls)
    return step.remark or step.output or next((document.text for document in step.documents), "")


def _size_of(row: Row) -> str:
    if row.model:
        figures = zip((row.model.tokens.input, row.model.tokens.output), ("tokens in", "out"), strict=True)
        return ", ".join(f"{count:,} {way}" for count, way in figures if count is not None)
    if not row.result or row.kind in ("span", "log"):
        return ""
    return counted(row.result.chars, "char") if row.result.records is None else counted(row.result.records, "record")
