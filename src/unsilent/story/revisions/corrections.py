"""Values that the user corrected or changed, whether the user or the notes had given them."""

from collections.abc import Iterator, Sequence

from unsilent.story.moments import Given, Story
from unsilent.story.revisions.assertions import Assertion, assertions_in, contrasts_in, sentences_in
from unsilent.story.revisions.notes import notes_in
from unsilent.story.revisions.revision import Revision, Said
from unsilent.story.revisions.values import binding_forms, is_marked, mentions_of, says
from unsilent.story.wording import plain
from unsilent.text.prefaces import split_preface, without_preface
from unsilent.text.words import content_words

MAX_CHARS = 1500
"""A longer message is a document, or has one pasted into it. Only its last line is taken for the user's own."""
_REMEMBERED = 200
_NEAR = 3
_SHORT_SENTENCE = 40
_VAGUE = ("money", "date", "time", "weekday", "colour", "id", "number", "percent", "text")


def own_words(given: Given) -> list[str]:
    text = without_preface(given.text)
    text = text if len(text) <= MAX_CHARS else text[-MAX_CHARS:].rstrip().rpartition("\n")[2]
    return sentences_in(text) if "```" not in text and len(text) < MAX_CHARS else []


def assertions_of(given: Given) -> list[Assertion]:
    return [found for sentence in given.fact(own_words) for found in assertions_in(given, sentence)]


def binding_assertions(given: Given) -> list[Assertion]:
    """Those of a kind that `data/revisions.toml` calls binding. Few messages have one, and the others are not read."""
    said = given.fact(assertions_of) if binding_forms().search(plain(" ".join(given.fact(own_words)))) else ()
    return [found for found in said if is_marked(found.value.kind, "binding")]


def corrections_in(story: Story) -> Iterator[Revision]:
    standing: list[Assertion] = []
    written: dict[Assertion, str] = {}
    spoken: list[Given] = []
    noted: set[str] = set()
    givens = [moment for moment in story.moments if isinstance(moment, Given)]
    for place, given in enumerate(givens) if len(givens) > 1 else ():
        preface = split_preface(given.text)[0] if given.by_user else ""
        notes = notes_in(preface or given.text) if not given.by_user or given.text[:1] in "<[【#" else ()
        for line, sentence in (note for note in notes if note[1] not in noted):
            noted.add(sentence)
            for found in assertions_in(given, sentence, is_note=True):
                if found.attribute and not found.is_rejected:
                    standing = [*_beside(found, standing, givens[place : place + _NEAR]), found]
                    written[found] = line
        has_other_words = standing or spoken or place < len(givens) - 1
        if given.by_user and has_other_words and (preface or not notes):
            said = given.fact(assertions_of)
            for old, new in _replacements(said, standing):
                standing.remove(old)
                yield _revision(old, new, written.get(old, old.sentence))
            yield from _contrasted(given, spoken[-_REMEMBERED:])
            standing = [*standing, *(found for found in said if not found.is_rejected)][-_REMEMBERED:]
            spoken.append(given)


def _beside(note: Assertion, standing: Sequence[Assertion], following: Sequence[Given]) -> list[Assertion]:
    """A note that is written after the user spoke may know better, unless it only repeats what they say."""
    speaking = (given for given in following if given.by_user and given.step is note.given.step)
    is_echo = any(said.value.key == note.value.key for given in speaking for said in given.fact(assertions_of))
    return [
        old
        for old in standing
        if old.attribute != note.attribute or (not old.is_note and (is_echo or old.value.key == note.value.key))
    ]


def _replacements(said: Sequence[Assertion], standing: Sequence[Assertion]) -> list[tuple[Assertion, Assertion]]:
    pairs: dict[Assertion, Assertion] = {}
    for new in said:
        rivals = [old for old in standing if old.value.kind == new.value.kind and old.value.key != new.value.key]
        if not rivals or new.is_rejected:
            continue
        beside = [other for other in said if other.value.kind == new.value.kind and other.value.key != new.value.key]
        if any(not other.is_rejected for other in beside) and new.value.kind != "text":
            continue  # a list, or two things at once
        rejected = {other.value.key for other in beside if other.is_rejected}
        named = [old for old in rivals if old.value.key in rejected]
        pairs |= dict.fromkeys(named or _implied(new, rivals, standing), new)
    return list(pairs.items())


def _implied(new: Assertion, rivals: Sequence[Assertion], standing: Sequence[Assertion]) -> list[Assertion]:
    """The earlier value that the new one replaces, if only one can be meant."""
    if says(new.sentence, "additive") or says(new.sentence[: new.value.start], "someone_else"):
        return []
    fitting = [old for old in rivals if new.attribute and old.attribute == new.attribute]
    if new.value.kind == "text":
        return [old for old in fitting if old.value.key not in new.value.key and new.value.key not in old.value.key]
    is_change = _is_change(new)
    if fitting and (is_change or not new.is_wish):
        return fitting
    if not is_change or any((old.value.kind, old.value.key) == (new.value.kind, new.value.key) for old in standing):
        return []
    is_plain = new.value.kind in ("email", "phone") or is_marked(new.value.kind, "single")
    fitting = [
        old
        for old in rivals
        if not says(old.sentence[: old.value.start], "someone_else")
        and (is_plain or new.subject <= content_words(old.sentence) | old.subject)
        and (new.subject or new.value.kind not in _VAGUE or not old.is_note)
    ]
    return fitting if len({old.value.key for old in fitting}) == 1 else []


def _is_change(new: Assertion) -> bool:
    """Its own sentence says so, or a short one before it: "Wrong one, sorry."."""
    sentences = new.given.fact(own_words)
    before = sentences[: sentences.index(new.sentence)][-1:]
    return any(says(words, "change") for words in (new.sentence, *(s for s in before if len(s) < _SHORT_SENTENCE)))


def _contrasted(given: Given, earlier: Sequence[Given]) -> Iterator[Revision]:
    for sentence in given.fact(own_words):
        for old, new in contrasts_in(sentence):
            places = ((before, words) for before in reversed(earlier) for words in before.fact(own_words))
            if found := next((place for place in places if any(mentions_of(old, place[1]))), None):
                is_wish = says(sentence, "wish")
                yield Revision(
                    by="user", old=Said(found[0], old, found[1]), new=Said(given, new, sentence), is_wish=is_wish
                )


def _revision(old: Assertion, new: Assertion, words: str) -> Revision:
    return Revision(
        by="notes" if old.is_note else "user",
        old=Said(old.given, old.value, words),
        new=Said(new.given, new.value, new.sentence),
        is_wish=new.is_wish,
    )
