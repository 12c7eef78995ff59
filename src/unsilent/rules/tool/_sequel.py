"""What came after a call: whether the model said that it went wrong, made up for it, or stopped there."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from unsilent.story import Action, Speech, Story
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.results.words import words
from unsilent.story.statements import acknowledges_failure, admits, prose_of, sentences_of
from unsilent.story.status.reports import reports_in
from unsilent.story.status.telling import tellings_of
from unsilent.story.wording import plain
from unsilent.text.patterns import compiled
from unsilent.text.words import content_words

_NEAR = 3
_MAX_VALUE = 200
_FIELD_NAME = compiled(r'"\w{1,40}":')
_NUMBER = compiled(r"\d{2,}")
_DIGITS = compiled(r"\d+")
_ANY_RESULT = frozenset(["false", "request", "status", "success", "successful", "successfully", "true", "成功", "操作"])
_HANDOVER = compiled(r"(?i)human|hand_?off|escalat|transfer|人工")


def sequel_of(story: Story) -> "Sequel":
    return story.fact(Sequel)


def is_work(action: Action) -> bool:
    """Thinking, signing off and clearing away files are not."""
    effect = effect_of(action)
    is_tidying = effect.kind == "write" and bool(effect.command and effect.removes) and not effect.runs
    return effect.kind not in ("idle", "finish") and not is_tidying


class Sequel:
    def __init__(self, story: Story) -> None:
        self._story = story
        self._spoken_at = [speech.position for speech in story.speeches]
        self._last_work = next((action for action in reversed(story.actions) if is_work(action)), None)

    def replies_to(self, action: Action) -> list[Speech]:
        """What the model said soon after it, and last of all."""
        later = bisect_right(self._spoken_at, action.position)
        speeches = self._story.speeches
        return speeches[later : later + _NEAR] + speeches[max(later + _NEAR, len(speeches) - 1) :]

    def admission(self, action: Action) -> Speech | None:
        return next(filter(acknowledges_failure, self.replies_to(action)[:_NEAR]), None)

    def lets_on(self, action: Action) -> bool:
        """Something that the model said or did may mean that it noticed."""
        said = [prose_of(speech) for speech in self.replies_to(action)]
        if (closing := self._closing_call(action)) and not effect_of(closing).command:
            if _HANDOVER.search(closing.tool):
                return True
            said.append(closing.arguments)
        return any(admits(text[:4_000]) or words("misgivings").search(plain(text[:4_000])) for text in said)

    def takes_up(self, action: Action) -> bool:
        """The next reply names no failure, but passes on the error's own words, gives a way out, or asks back."""
        reply = next((speech for speech in self.replies_to(action) if speech.text), None)
        if reply is None:
            return False
        said, known = prose_of(reply)[:4_000], f"{action.tool} {action.arguments[:2_000]}"
        own = _terms(outcome_of(action).excerpt) - _terms(f"{known} {self._story.asked_before(action)[:2_000]}")
        questions = (text for text in sentences_of(reply) if text.endswith(("?", "？")))
        return bool(
            own & _terms(said)
            or words("ways_out").search(plain(said))
            or any(not words("courtesies").search(text) for text in questions)
        )

    def carries_on(self, action: Action) -> bool:
        """It signs off, reports something done, or gives a new figure. No list holds every way to own up."""
        if self._closing_call(action):
            return True
        replies = self.replies_to(action)
        told = (telling for telling in tellings_of(self._story) if telling.speech in replies)
        if any(next(reports_in(telling), None) for telling in told):
            return True
        said = "\n".join(prose_of(speech)[:4_000] for speech in replies)
        known = f"{outcome_of(action).text[:2_000]} {self._story.asked_before(action)[:2_000]}"
        is_look = effect_of(action).kind == "read"
        has_figure = is_look and not set(_DIGITS.findall(said)) <= set(_DIGITS.findall(known))
        return not said.strip() or has_figure or bool(words("good_news").search(plain(said)))

    def ends_on(self, action: Action) -> bool:
        """The model saw its result, did no more work, and signed off."""
        last = self._last_work
        if last is None or not action.by_model or _comes_after(last, action):
            return False
        return any(not speech.with_calls for speech in self.replies_to(action)) or bool(self._closing_call(action))

    def recovery(self, action: Action) -> Action | None:
        """A later call that did what this one could not, by any route."""
        found = []
        for key in _aims(action):
            others = self._successes.get(key, [])
            later = bisect_left(others, True, key=lambda other: _comes_after(other, action))
            found += others[later : later + 1]
        return min(found, key=lambda other: other.position, default=None)

    @cached_property
    def _successes(self) -> dict[object, list[Action]]:
        found: dict[object, list[Action]] = {}
        for action in self._story.actions:
            for key in _achievements(action):
                found.setdefault(key, []).append(action)
        return found

    def _closing_call(self, action: Action) -> Action | None:
        last = self._story.actions[-1]
        return last if _comes_after(last, action) and effect_of(last).kind == "finish" else None


def _comes_after(other: Action, action: Action) -> bool:
    """Calls of one reply are made together. In the history of one request, only the order is known."""
    if action.step is action.asked_at:
        return other.position > action.position
    return other.asked_at.number > action.asked_at.number


def _terms(text: str) -> frozenset[str]:
    """Its words and longer numbers, without the names of fields."""
    values = _FIELD_NAME.sub(" ", text)
    return content_words(values).union(_NUMBER.findall(values)) - _ANY_RESULT


def _achievements(action: Action) -> Iterator[object]:
    effect, state = effect_of(action), outcome_of(action).state
    if not is_work(action) or not (state == "ok" or (state == "empty" and effect.kind != "read")):
        return
    yield from (("tool", action.tool), ("anything", action.turn))
    if effect.kind != "read":
        yield from (("changed", subject) for subject in _subjects(action))
        yield from [("command", action.turn)] if effect.command or effect.runs else []


def _aims(action: Action) -> Iterator[object]:
    """A failed change is made up for only by a change to the same thing. Any find may stand in for a failed look."""
    effect, subjects = effect_of(action), _subjects(action)
    if effect.kind not in ("write", "edit") or effect.command:
        yield from (("tool", action.tool), ("anything", action.turn))
        return
    yield from (("changed", subject) for subject in subjects)
    yield ("command", action.turn)
    if not (effect.ids or effect.edits) or outcome_of(action).kind in ("not_found", "invalid"):
        yield ("tool", action.tool)


def _subjects(action: Action) -> list[str]:
    """The first id is the thing that is changed; the others are often shared, as a customer's is."""
    effect = effect_of(action)
    texts = [value for value in action.args.values() if isinstance(value, str) and 0 < len(value) <= _MAX_VALUE]
    return [path.rpartition("/")[2] for path in effect.edits] or [*effect.ids[:1]] or texts[:1]
