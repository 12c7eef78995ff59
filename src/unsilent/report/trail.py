"""The tool-only timeline: what was done and what came back, without the model calls in between."""

from collections.abc import Iterator, Sequence
from typing import Literal

from unsilent.model import Finding, Step
from unsilent.report.digests import TROUBLE, status_of
from unsilent.report.review import Review, made_at
from unsilent.story import Action, Given, Moment, Speech, Story
from unsilent.story.effects import effect_of

Kind = Literal["call", "user", "says", "step", "thread"]
_SCAFFOLDING = ("model", "tool", "span", "node", "embedding")


class Entry:
    def __init__(self, kind: Kind, step: Step, order: int, moment: Moment | None = None) -> None:
        self.kind, self.step, self.order, self.moment = kind, step, order, moment
        self.children: list[Entry] = []
        self.findings: list[Finding] = []
        self.is_retry = False
        self.repeats: list[Action] = []
        """The same call, made again at once, with the same result."""

    @property
    def action(self) -> Action | None:
        return self.moment if isinstance(self.moment, Action) else None

    @property
    def is_trouble(self) -> bool:
        if any(finding.severity != "note" or finding.caused_by for finding in self.findings):
            return True
        if self.action:
            return status_of(self.action) in TROUBLE
        return self.kind == "step" and bool(self.step.failure or self.step.outcome or self.step.kind == "exception")


def trail_of(review: Review) -> list[tuple[Entry, int]]:
    """Each entry with its depth. Retries, what happened inside a call, and sub-agents come under their call."""
    return list(_flattened(_Builder(review).tops()))


class _Builder:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._by_id = {step.id: step for step in review.run.steps}
        self._at_moment: dict[Moment, list[Finding]] = {}
        self._at_step: dict[int, list[Finding]] = {}
        for finding in review.diagnosis.findings:  # a note on a model call alone is folded with it
            if moment := review.place_of(finding):
                self._at_moment.setdefault(moment, []).append(finding)
            elif finding.severity != "note" or finding.loss or review.run.steps[finding.step - 1].kind != "model":
                self._at_step.setdefault(finding.step, []).append(finding)
        self._hosts: dict[Step, Entry] = {}

    def tops(self) -> list[Entry]:
        stories = [story for story in self._review.stories if self._is_shown(story)]
        threads = {story: self._entries(story) for story in stories}
        for entry in (entry for entries in threads.values() for entry in entries):
            for number in [entry.step.number, *map(made_at, entry.repeats)] if entry.kind != "user" else ():
                entry.findings += self._at_step.pop(number, [])
        failed_inside = {step.parent for step in self._review.run.steps if step.failure}
        others = [self._other(step) for step in self._review.run.steps if self._is_other(step, failed_inside)]
        tops: list[Entry] = []
        ends_at = 0
        for story, entries in threads.items():
            first = story.moments[0].step
            branch = Entry("thread", first, first.number)
            host, last = self._host(first), max(moment.step.number for moment in story.moments)
            own = self._without_guests(entries, host)
            if host or last < ends_at:
                branch.children = own
                (host.children if host else tops).append(branch)
            else:
                tops += [branch] * bool(ends_at) + own
                ends_at = last
        return [*tops, *self._without_guests(others, None)]

    def _is_shown(self, story: Story) -> bool:
        """A side call to a model, such as a grader or a batch, is folded."""
        is_marked = any(moment in self._at_moment or moment is self._review.answer for moment in story.moments)
        return bool(story.actions) or is_marked or not self._review.actions

    def _entries(self, story: Story) -> list[Entry]:
        entries: list[Entry] = []
        previous: Entry | None = None
        order = 0
        for moment in story.moments:
            order = max(order, made_at(moment) if isinstance(moment, Action) else moment.step.number)
            findings = self._at_moment.get(moment, [])
            if isinstance(moment, Action):
                entry = Entry("call", moment.ran or moment.asked_at, order, moment)
                if previous and previous is entries[-1] and _is_repeat(previous, moment):
                    entry = previous
                    entry.repeats.append(moment)
                else:
                    entry.is_retry = bool(previous and previous.action and _is_retry(previous.action, moment))
                    entries.append(entry)
                self._hosts.update({moment.ran: entry} if moment.ran else {})
                previous = previous if effect_of(moment).kind == "idle" else entry
            elif isinstance(moment, Given) and moment.by_user:
                entries.append(entry := Entry("user", moment.step, order, moment))
                previous = None
            elif isinstance(moment, Speech) and (findings or moment is self._review.answer):
                entries.append(entry := Entry("says", moment.step, order, moment))
            else:
                continue
            entry.findings += findings
        return entries

    def _is_other(self, step: Step, failed_inside: set[str | None]) -> bool:
        if step in self._hosts:
            return False
        if step.kind == "span" and step.remark:  # a guard's retry, fallback or cleaning
            return True
        failed_itself = bool(step.failure) and step.id not in failed_inside
        is_unanswered = step.kind == "model" and step.outcome is not None
        return step.kind not in _SCAFFOLDING or failed_itself or is_unanswered or step.number in self._at_step

    def _other(self, step: Step) -> Entry:
        entry = self._hosts[step] = Entry("step", step, step.number)
        entry.findings = self._at_step.get(step.number, [])
        return entry

    def _host(self, step: Step) -> Entry | None:
        """The nearest entry that it happened in. Only an earlier step can be one, so there is no cycle."""
        inner = step
        while (outer := self._by_id.get(inner.parent or "")) and outer.number < inner.number:
            if outer in self._hosts and outer.kind != "model":
                return self._hosts[outer]
            inner = outer
        return None

    def _without_guests(self, entries: Sequence[Entry], home: Entry | None) -> list[Entry]:
        """Those that happened in another entry than `home` move there."""
        own: list[Entry] = []
        for entry in entries:
            host = self._host(entry.step) if self._hosts.get(entry.step) is entry else None
            is_guest = host is not None and host is not home and host.step.number < entry.step.number
            (host.children if host and is_guest else own).append(entry)
        return own


def _is_repeat(previous: Entry, action: Action) -> bool:
    before = previous.action
    assert before
    is_same = (before.tool, before.arguments, before.result) == (action.tool, action.arguments, action.result)
    return is_same and action.result is not None


def _is_retry(before: Action, action: Action) -> bool:
    """Any command may follow a failed one, so a shell's retry is the same command."""
    if before.tool != action.tool or status_of(before) != "failed":
        return False
    was_seen = before.asked_at is not action.asked_at or not before.by_model or before.step is before.asked_at
    effects = effect_of(before), effect_of(action)
    return was_seen and effects[0].command == effects[1].command and effects[0].kind == effects[1].kind


def _flattened(tops: Sequence[Entry]) -> Iterator[tuple[Entry, int]]:
    def last_first(entries: Sequence[Entry], depth: int) -> list[tuple[Entry, int]]:
        return [(entry, depth + entry.is_retry) for entry in sorted(entries, key=lambda entry: entry.order)][::-1]

    pending = last_first(tops, 0)
    while pending:
        entry, depth = pending.pop()
        yield entry, depth
        pending += last_first(entry.children, depth + 1)
