"""One step, or one tool call that has no step of its own, in full."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from msgspec import to_builtins
from msgspec.structs import replace

from unsilent.model import Finding, Message, Step
from unsilent.report.digests import arguments_in_full, shortfall_of, status_of
from unsilent.report.growth import Marked
from unsilent.report.review import Review
from unsilent.report.timeline import Row
from unsilent.report.views.bounds import ViewError, sliced
from unsilent.report.views.changes import change_since
from unsilent.report.views.findings import marked
from unsilent.report.views.replies.steps import MessageView, Section, StepView
from unsilent.report.views.replies.texts import Slice
from unsilent.report.views.rows import status_in
from unsilent.report.views.texts import FIRST_CHARS, message_view, stretch, texts_of
from unsilent.story import Action
from unsilent.text.phrasing import head

MESSAGES, SECTIONS = 20, 20
_TOOLS, _FINDINGS = 200, 20


class Steps:
    """`chars` is for a file that works offline: each text is shortened to it for good."""

    def __init__(self, review: Review, chars: int | None = None) -> None:
        self._review, self._is_final, self._chars = review, chars is not None, chars or FIRST_CHARS

    @cached_property
    def _actions(self) -> dict[str, Action]:
        return {label: action for action, label in self._review.labels.items()}

    @cached_property
    def _previous(self) -> dict[Step, Step]:
        return {call: before for thread in self._review.ledger.threads for before, call in pairwise(thread.calls)}

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {step.id: step.number for step in self._review.run.steps}

    @cached_property
    def _steps(self) -> dict[str, Step]:
        return {str(step.number): step for step in self._review.run.steps}

    @cached_property
    def findings(self) -> dict[str, list[Marked]]:
        """By label: each at its own step, and at the call that it is about."""
        found: dict[str, list[Finding]] = {}
        for finding in self._review.diagnosis.findings:
            moment = self._review.place_of(finding)
            for label in {str(finding.step), self._review.label(moment) if moment else str(finding.step)}:
                found.setdefault(label, []).append(finding)
        return {label: list(map(marked, here[:_FINDINGS])) for label, here in found.items()}

    def labels(self) -> list[str]:
        return list(dict.fromkeys([*self._steps, *self._actions]))

    def named(self, label: str) -> tuple[Step | None, Action | None]:
        steps = self._steps
        step, action = steps.get(label), self._actions.get(label)
        if not step and not action:
            raise ViewError("not_found", f"the run has no step {head(label, 20)!r}; its steps are 1 to {len(steps)}")
        return step, action

    def view(self, label: str, sections: int = SECTIONS) -> StepView:
        step, action = self.named(label)
        row = self._review.timeline.row(step) if step else None
        place = step or self._actions[label].asked_at
        request, reply = (step.request, step.reply) if step and step.kind == "model" else (None, None)
        total = len(request.messages) if request else 0
        return StepView(
            label=label,
            step=place.number,
            kind=row.kind if row else "call",
            name=action.tool if action else place.name,
            status=status_of(action) if action else status_in(row) if row else "",
            started=row.started if row else None,
            seconds=row.latency if row else None,
            error=row.error if row else None,
            facts={name: str(fact) for name, fact in _facts(step, row, action) if fact not in (None, "")},
            gaps=list(step.gaps) if step else [],
            findings=self.findings.get(label, []),
            parent=self._numbers.get(step.parent) if step else place.number,
            tokens=reply.usage if reply else None,
            tools_offered=[tool.name for tool in request.tools[:_TOOLS]] if request else [],
            messages=Slice([], 0, total, None) if self._is_final else self.messages(label, total - MESSAGES, MESSAGES),
            reply=self._message(reply.message, f"{label}:reply") if reply and reply.message else None,
            change=change_since(self._previous[step], step) if step and step in self._previous else None,
            sections=self.sections(label, 0, sections),
        )

    def messages(self, label: str, offset: int, limit: int) -> Slice[MessageView]:
        sent = self.sent_at(label)
        return sliced(range(len(sent)), offset, limit, lambda place: self._message(sent[place], f"{label}:m{place}"))

    def sections(self, label: str, offset: int, limit: int) -> Slice[Section]:
        def section(place: int) -> Section:
            title, text = found[place]
            return Section(title, stretch(text, None if self._is_final else f"{label}:s{place}", chars=self._chars))

        found = list(_sections(*self.named(label)))
        page = sliced(range(len(found)), offset, limit, section)
        return replace(page, next=None) if self._is_final else page

    def sent_at(self, label: str) -> tuple[Message, ...]:
        step, _ = self.named(label)
        return step.request.messages if step and step.request and step.kind == "model" else ()

    def text(self, label: str, name: str) -> str | None:
        """By the name in its address."""
        step, action = self.named(label)
        part, _, field = name.partition(".")
        messages = {f"m{place}": message for place, message in enumerate(self.sent_at(label))}
        if message := step.reply.message if part == "reply" and step and step.reply else messages.get(part):
            return texts_of(message).get(field)
        return {f"s{place}": text for place, (_, text) in enumerate(_sections(step, action))}.get(name)

    def as_json(self, label: str) -> str:
        """For a step whose bytes are not kept: what was read from them."""
        step, _ = self.named(label)
        fields = to_builtins(step or self._actions[label].asked_at)
        return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False, indent=2)

    def _message(self, message: Message, address: str) -> MessageView:
        return message_view(message, None if self._is_final else address, self._chars)


def _facts(step: Step | None, row: Row | None, action: Action | None) -> Iterator[tuple[str, object]]:
    if action:
        yield from (("call id", action.call_id), ("shortfall", shortfall_of(action)))
    if not step or not row:
        return
    yield from (("site", step.site), ("library", step.library), ("url", step.endpoint.url), ("thread", step.thread))
    yield from (("HTTP status", step.status), ("exit code", step.exit_code), ("remark", step.remark))
    yield from (("records", row.result.records if row.result else None), ("records in all", step.total))
    yield from (("limits", ", ".join(row.limits)), ("line", step.line))
    if step.request and row.model:
        yield from (("model", step.request.model), ("finish reason", row.model.finish_reason))
        yield from ((limit.setting, limit.value) for limit in (step.request.output_cap, step.request.window) if limit)


def _sections(step: Step | None, action: Action | None) -> Iterator[tuple[str, str]]:
    if action and not (step and step.input):
        yield "arguments", arguments_in_full(action)
    if step and step.kind != "model":
        yield from [("arguments" if step.kind == "tool" else "input", step.input)] if step.input else ()
        if step.output is not None and not step.documents:
            yield "message" if step.kind == "log" else "result", step.output
    if action and action.shown is not None and not (step and step.output == action.shown):
        yield (
            f"result, as step {action.arrival.call.number if action.arrival else action.step.number} sent it",
            action.shown,
        )
    if not step:
        return
    if step.failure:
        yield from filter(lambda part: part[1], [("error", step.failure.message), ("traceback", step.failure.stack)])
    yield from filter(lambda part: part[1], [("sent", step.sent), ("answered", step.answered)])
    for noun, documents in (("document", step.documents), ("candidate", step.candidates)):
        for number, document in enumerate(documents, 1):
            yield f"{noun} {number}" + (f", {head(document.id)}" if document.id else ""), document.text
