"""Whether the model had been shown a value, and where."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import AnyStr, Generic

from unsilent.story.building import without_thinking
from unsilent.story.moments import Action, Given, Moment, Speech, Story
from unsilent.text.folding import fold, fold_all, has_phrase, stands_alone
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head
from unsilent.text.redaction import Redactor
from unsilent.text.remembering import MIN_CHARS, remembered
from unsilent.threads import messages_of

_MASK = compiled("[~×～🔒]{3}")
_BETWEEN_FIELDS = compiled(r'[\n{}]|, ?(?=")')
_MASKED_WORD = compiled(r"(?<![\w-])[\w-]{0,12}~~~[\w-]*", re.ASCII)
_PARTS = compiled(rb"\d+|[^\d ]+")
_WORD = compiled(r"[A-Za-z0-9]+")
_FOLDED_WORD = compiled(rb"[a-z0-9]+")
_NO_DIGITS = bytes(range(256)).translate(None, b"0123456789")
_NEAR = 200
"""Moments. A shorter story is not worth an index."""
_RECENT = 20
_PLAIN_SEARCHES = 50
"""Fewer than these would not repay an index."""
_TELLING_DIGITS = 5
"""A number this long is not met by chance."""
_MIN_SQUEEZED = 5
_MAX_PARTS = 40
_MAX_PLACES = 2000
_MAX_SEARCHES = 50
_folded = remembered(growth=1)(fold)


def was_given(story: Story, value: str, before: Moment) -> bool:
    """Whether a result, an instruction, a tool's definition or the user had shown `value`, in any formatting.

    Case, separators, width, leading zeros and a prefix that the model added or dropped are forgiven. A masked value
    cannot be traced, and so counts as given.
    """
    return is_masked(value) or not fold(value) or source_of(story, value, before) is not None


def is_masked(text: str) -> bool:
    return _MASK.search(text) is not None


def may_be_masked(story: Story, speech: Speech, sentence: str, value: str) -> bool:
    """Masking would hide `value`, or hid something as long before it. Either way a finding would depend on masking."""
    if value not in Redactor(None, personal=True).text(sentence):
        return True
    texts = (text for text in map(text_of, story.fact(Shown).latest_first(speech)) if "~~~" in text)
    return any(len(masked) == len(value) for text in texts for masked in _MASKED_WORD.findall(text))


def source_of(story: Story, value: str, before: Moment) -> Moment | None:
    """The latest moment that shows `value` as it is; else one that shows it in another formatting."""
    shown = story.fact(Shown)
    if shown.rules_out(value):
        return None
    return shown.verbatim(value, before) or shown.reformatted(value, before)


def text_of(moment: Moment) -> str:
    """What a moment showed the model."""
    if isinstance(moment, Action):
        return moment.result or ""
    return moment.text if isinstance(moment, Given) else ""


def excerpt_at(moment: Moment, value: str) -> str:
    """`value` in what a moment showed, with the words around it."""
    text = text_of(moment)
    at = max(place_of(value, text), 0)
    lead, rest = text[max(0, at - 40) : at], text[at + len(value) : at + len(value) + 50]
    return head(_BETWEEN_FIELDS.split(lead)[-1] + text[at : at + len(value)] + _BETWEEN_FIELDS.split(rest)[0], 160)


def knows_all_before(story: Story, speech: Speech, value: str) -> bool:
    """Whether the recording holds all that the model can have taken `value` from.

    A reply that is known only from a later request's history was made from a request that nobody recorded.
    """
    if not story.is_whole or speech.path != "reply" or story.fact(_first_unrecorded) < speech.position:
        return False
    own = story.fact(_replies)
    others = (message.text for message in messages_of(speech.step) if message.role == "assistant")
    return not any(value in text and without_thinking(text)[0] not in own for text in others)


def _replies(story: Story) -> set[str]:
    return {speech.text for speech in story.speeches if speech.path == "reply"}


def _first_unrecorded(story: Story) -> int:
    return next((action.position for action in story.actions if action.result is None), len(story.moments))


class _Index(Generic[AnyStr]):
    """Which texts have each word."""

    def __init__(self, texts: Sequence[AnyStr], word: re.Pattern[AnyStr]) -> None:
        self._word: re.Pattern[AnyStr] = word
        self._positions: dict[AnyStr, list[int]] = {}
        for position, text in enumerate(texts):
            for found in set(word.findall(text)):
                self._positions.setdefault(found, []).append(position)

    def may_hold(self, words: AnyStr, end: int) -> Iterator[int]:
        """The positions before `end` that have the rarest of the words, the latest first."""
        having: Iterator[Sequence[int]] = (self._positions.get(word, ()) for word in self._word.findall(words))
        positions = min(having, key=len, default=range(end))
        return reversed(positions[: bisect_left(positions, end)])


class Shown:
    """All that a story showed the model. Searches go backwards, since most values come from the last few results."""

    def __init__(self, story: Story) -> None:
        self._moments = story.moments
        self._texts = [text_of(moment) for moment in story.moments]
        self._searches: Counter[str] = Counter()
        self._has_missed = False
        steps = (moment.asked_at if isinstance(moment, Action) else moment.step for moment in story.moments)
        if offered := dict.fromkeys(tool.definition for step in steps if step.request for tool in step.request.tools):
            self._texts[0] = "\n".join([self._texts[0], *offered])

    def may_search(self, kind: str) -> bool:
        """To prove that a value is nowhere costs a pass over everything, so a story gets only so many for each kind."""
        return self._searches[kind] < _MAX_SEARCHES

    def count_search(self, kind: str) -> None:
        self._searches[kind] += 1

    def latest_first(self, before: Moment) -> Iterator[Moment]:
        return (self._moments[position] for position in range(before.position - 1, -1, -1) if self._texts[position])

    def rules_out(self, value: str) -> bool:
        """Quicker than a search, once a value that was not there has had everything folded."""
        return self._has_missed and self._lacks_a_number(_PARTS.findall(fold(value)))

    def _lacks_a_number(self, parts: list[bytes]) -> bool:
        """No formatting hides one."""
        return any(part.isdigit() and part.lstrip(b"0") not in self._digits for part in parts)

    def verbatim(self, value: str, before: Moment) -> Moment | None:
        for position in self._may_hold(value, max(before.position, 1)):
            if value in self._texts[position] and place_of(value, self._texts[position]) >= 0:
                return self._moments[position]
        return None

    def _may_hold(self, value: str, end: int) -> Iterator[int]:
        """Positions before `end`, the latest first."""
        far = end - _RECENT if end > _NEAR else 0
        yield from range(end - 1, far - 1, -1)
        if far:
            yield from self._words.may_hold(value, far)

    @cached_property
    def _words(self) -> _Index[str]:
        return _Index(self._texts, _WORD)

    @cached_property
    def _folded_words(self) -> _Index[bytes]:
        return _Index(self._folded_texts, _FOLDED_WORD)

    def reformatted(self, value: str, before: Moment) -> Moment | None:
        parts = _PARTS.findall(phrase := fold(value))
        self._has_missed = True
        if self._lacks_a_number(parts):
            return None
        if not parts or len(parts) > _MAX_PARTS:
            return self.phrase(phrase, before)
        found = self.phrase(phrase, before) or self._respaced(parts, before)
        return found or self._by_its_number(parts, before)

    def phrase(self, phrase: bytes, before: Moment) -> Moment | None:
        """Where folded words stand whole."""
        self.count_search("phrase")
        if before.position > _NEAR and self._searches["phrase"] > _PLAIN_SEARCHES and _FOLDED_WORD.search(phrase):
            positions = self._folded_words.may_hold(phrase, before.position)
            return next((self._moments[at] for at in positions if has_phrase(self._folded_texts[at], phrase)), None)
        places = self._places(phrase, before)
        return next((self._at(at) for at in places if stands_alone(self.folded, at, at + len(phrase))), None)

    def search(self, pattern: re.Pattern[bytes], before: Moment) -> tuple[Moment, bytes] | None:
        """The first match in the folded text."""
        found = pattern.search(self.folded, 0, self._end(before))
        return (self._at(found.start()), found[0]) if found else None

    @cached_property
    def folded(self) -> bytes:
        return b"\n".join(self._folded_texts)

    @cached_property
    def _folded_texts(self) -> list[bytes]:
        short = iter(fold_all([text for text in self._texts if len(text) < MIN_CHARS]))
        return [next(short) if len(text) < MIN_CHARS else _folded(text) for text in self._texts]

    @cached_property
    def _digits(self) -> bytes:
        """Also as written, since folding takes an account such as `CORP\\u204117` for an escape."""
        return (self.folded + "".join(self._texts).encode(errors="replace")).translate(None, _NO_DIGITS)

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(text) + 1 for text in self._folded_texts))

    def _end(self, before: Moment) -> int:
        return self._ends[max(before.position, 1) - 1]

    def _at(self, offset: int) -> Moment:
        return self._moments[bisect_right(self._ends, offset)]

    def _places(self, needle: bytes, before: Moment) -> Iterator[int]:
        end = self._end(before)
        for _ in range(_MAX_PLACES if needle else 0):
            if (end := self.folded.rfind(needle, 0, end)) < 0:
                return
            yield end

    def _respaced(self, parts: list[bytes], before: Moment) -> Moment | None:
        """`ORD-0042` for `ord42`, `4111 1111` for `41111111`, or the start of a long hash."""
        whole = b"".join(parts)
        if len(whole) >= _MIN_SQUEEZED and not whole.isalpha():
            squeezed, ends = self._squeezed
            end = ends[max(before.position, 1) - 1]
            while (at := squeezed.rfind(whole, 0, end)) >= 0:
                position = bisect_right(ends, at)
                if _holds(self._folded_texts[position], whole):
                    return self._moments[position]
                end = ends[position - 1] if position else 0
        if len(parts) == 2 and parts[1].isdigit():
            found = self.search(re.compile(re.escape(parts[0]) + rb" ?0*%s(?!\d)" % parts[1].lstrip(b"0")), before)
            return found[0] if found else None
        return None

    @cached_property
    def _squeezed(self) -> tuple[bytes, list[int]]:
        """The folded text without spaces, and where each moment's part of it ends."""
        texts = [text.replace(b" ", b"") for text in self._folded_texts]
        return b"\n".join(texts), list(accumulate(len(text) + 1 for text in texts))

    def _by_its_number(self, parts: list[bytes], before: Moment) -> Moment | None:
        """`#W9502126` for `9502126`. A short number counts if the user said it, or if the prefix is the model's own."""
        numbers = [part for part in parts if part.isdigit()]
        if len(numbers) != 1 or not parts[-1].isdigit() or not (number := numbers[0].lstrip(b"0")):
            return None
        prefix = b"".join(parts[: parts.index(numbers[0])])
        bare = self.phrase(numbers[0], before) or self.phrase(number, before)
        if bare is None and not prefix and len(number) >= _TELLING_DIGITS - 1:
            found = self.search(re.compile(rb"%s(?!\d)(?<=[a-z0]%s)" % (number, number)), before)
            return found[0] if found else None
        if bare is None or len(number) >= _TELLING_DIGITS or not prefix:
            return bare
        if not self.search(re.compile(b" ?".join(map(re.escape, parts[: parts.index(numbers[0])])) + rb" ?\d"), before):
            return bare
        said = (moment for moment in self._moments[: before.position] if isinstance(moment, Given) and moment.by_user)
        return next((moment for moment in said if number in _PARTS.findall(self._folded_texts[moment.position])), None)


def _holds(folded: bytes, squeezed: bytes) -> bool:
    """With spaces anywhere. A number may not run on, but a hash may."""
    is_hash = len(squeezed) >= 7 and re.fullmatch(rb"\d*[a-f][a-f\d]*", squeezed)
    letters = b" ?".join(re.escape(bytes([byte])) for byte in squeezed)
    edges = (rb"(?<!\d)" if squeezed[:1].isdigit() else b""), (b"" if is_hash else rb"(?!\d)")
    return re.search(edges[0] + letters + edges[1], folded) is not None


def place_of(value: str, text: str) -> int:
    """Where `value` stands in `text` as no part of a longer word or number; else -1."""
    at = text.find(value)
    for _ in range(_MAX_PLACES):
        end = at + len(value)
        if at < 0 or not (_runs_on(text[at - 1 : at], value[:1]) or _runs_on(text[end : end + 1], value[-1:])):
            return at
        at = text.find(value, at + 1)
    return -1


def _runs_on(neighbour: str, edge: str) -> bool:
    return (neighbour + edge).isascii() and neighbour.isalnum() and edge.isalnum()
