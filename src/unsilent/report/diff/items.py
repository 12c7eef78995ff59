"""A run as a list of things that can be compared: prompts, calls and answers."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from unsilent.model import Step
from unsilent.report.diff.noise import Quieter, as_key, generated_in
from unsilent.report.digests import arguments_of, status_of
from unsilent.report.review import Review, made_at
from unsilent.story import Action, Given, Moment, Speech
from unsilent.story.effects import effect_of
from unsilent.text.phrasing import head

Kind = Literal["instructions", "user", "call", "answer"]
_SUMMARY_CHARS = 200
_SEARCHES = ("retrieval", "rerank")


class Item(Struct, frozen=True, kw_only=True):
    step: str
    kind: Kind
    tool: str = ""
    summary: str
    status: str = ""


class Compared(Struct, frozen=True):
    item: Item
    content: Any
    """The words, or the arguments, without their noise."""
    result: Any = None
    raw_result: str | None = None
    batch: Step | None = None
    """The reply that asked for it, where calls of one reply can be told."""

    @property
    def key(self) -> str:
        """Any two answers go together, whatever they say. Two calls do if they ask the same."""
        return f"{self.item.tool}\0{as_key(self.content)}" if self.item.kind == "call" else self.item.kind


def items_of(a: Review, b: Review) -> tuple[list[Compared], list[Compared]]:
    """A value that both runs hold, or that a user typed, was not made up on the way."""
    parts = _parts(a), _parts(b)
    kept = set.intersection(*(generated_in(text for part in run for text in _texts(part)) for run in parts))
    kept |= generated_in(part.text for run in parts for part in run if isinstance(part, Given) and part.by_user)
    return _items(a, parts[0], Quieter(kept)), _items(b, parts[1], Quieter(kept))


def _parts(review: Review) -> list[Moment | Step]:
    """Thread by thread, as threads that run at once come in any order."""
    searches = [step for step in review.run.steps if step.kind in _SEARCHES][::-1]
    parts: list[Moment | Step] = []
    for story in review.stories:
        for moment in filter(lambda moment: _counts(review, moment), story.moments):
            while searches and searches[-1].number < (
                made_at(moment) if isinstance(moment, Action) else moment.step.number
            ):
                parts.append(searches.pop())
            parts.append(moment)
    return parts + searches[::-1]


def _counts(review: Review, moment: Moment) -> bool:
    """Thinking, and words beside a call, are never the same twice."""
    if isinstance(moment, Speech):
        return bool(moment.text) and (not moment.with_calls or moment is review.answer)
    return not isinstance(moment, Action) or effect_of(moment).kind != "idle" or bool(effect_of(moment).command)


def _texts(part: Moment | Step) -> Iterator[str]:
    if isinstance(part, Action):
        yield from (part.arguments, part.result or "")
    elif isinstance(part, Given | Speech):
        yield part.text
    elif isinstance(part, Step):
        yield from (part.input or "", *(document.text for document in part.documents))


def _items(review: Review, parts: list[Moment | Step], quieter: Quieter) -> list[Compared]:
    items = []
    for part in parts:
        if isinstance(part, Step):
            summary, status = head(part.input or "", _SUMMARY_CHARS), "failed" if part.failure else "ok"
            item = Item(step=str(part.number), kind="call", tool=part.name or part.kind, summary=summary, status=status)
            query, *found = (quieter.value(text, is_result=False) for text in _texts(part))
            items.append(Compared(item, query, found))
        elif isinstance(part, Action):
            summary, status = head(arguments_of(part), _SUMMARY_CHARS), status_of(part)
            item = Item(step=review.label(part), kind="call", tool=part.tool, summary=summary, status=status)
            arguments = quieter.value(part.arguments, is_result=False)
            result = None if part.result is None else quieter.value(part.result, is_result=True)
            is_in_a_history = part.arrival is not None and part.arrival.call is part.asked_at
            items.append(Compared(item, arguments, result, part.result, None if is_in_a_history else part.asked_at))
        elif isinstance(part, Given | Speech):
            kind: Kind = "answer" if isinstance(part, Speech) else "user" if part.by_user else "instructions"
            item = Item(step=review.label(part), kind=kind, summary=head(part.text, _SUMMARY_CHARS))
            items.append(Compared(item, quieter.value(part.text, is_result=False)))
    return items
