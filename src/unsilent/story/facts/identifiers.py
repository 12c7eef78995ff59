"""The ids that the model named, each traced to where it came from."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from string import ascii_letters, digits

from unsilent.story.facts.data import results_before
from unsilent.story.facts.id_shapes import ids_in, is_called_an_id, sibling_of
from unsilent.story.facts.provenance import (
    Shown,
    excerpt_at,
    is_masked,
    knows_all_before,
    may_be_masked,
    source_of,
)
from unsilent.story.facts.words import says
from unsilent.story.moments import Action, Given, Speech, Story, actions_before
from unsilent.story.statements import sentences_of, statements_in
from unsilent.story.verdicts import Claim
from unsilent.text.patterns import compiled
from unsilent.text.remembering import remembered

_DIGIT = compiled("[0-9０-９]")
_STAND_IN = compiled(r"(?i)xxx|12345|(?<!\d)(?:0+|1234?)$")
_NARROW = {ord(character) + 0xFEE0: character for character in ascii_letters + digits + "#-_"}
_MAX_IDS = 200


@remembered()
def _has_a_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def id_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    # Beside a call, and with no data before it, a reply is the model's notes on its work.
    if (speech.with_calls and not results_before(story, speech)) or not _has_a_digit(speech.text):
        return
    named: dict[str, tuple[str, re.Match[str]]] = {}
    for sentence in map(_narrowed, sentences_of(speech)):
        for found in ids_in(sentence):
            named.setdefault(found[0], (sentence, found))
    shown = story.fact(Shown)
    for token, (sentence, found) in islice(named.items(), _MAX_IDS):
        if not shown.may_search("id"):
            return
        if source := source_of(story, token, speech):
            action = source if isinstance(source, Action) else None
            excerpt = excerpt_at(source, token.lstrip("#"))
            yield Claim(speech=speech, words=token, kind="id", verdict="supported", action=action, excerpt=excerpt)
            continue
        shown.count_search("id")
        if claim := _unsourced(story, speech, sentence, found):
            yield claim


def _narrowed(text: str) -> str:
    return text if text.isascii() else text.translate(_NARROW)


def _is_no_claim(story: Story, speech: Speech, sentence: str, found: re.Match[str]) -> bool:
    """An example, a name that the model chose itself, or a part of something masked."""
    token = found[0].lstrip("#")
    if _STAND_IN.search(token) or is_masked(sentence[max(0, found.start() - 60) : found.start()].rpartition(" ")[2]):
        return True
    clause = next((statement.text for statement in statements_in(sentence) if token in statement.text), sentence)
    if says(sentence[max(0, found.start() - 60) : found.start()], "example") or says(clause, "absent"):
        return True
    if says(sentence[found.end() : found.end() + 12], "example") and not sentence.isascii():
        return True
    if any(token in block for block in speech.text.split("```")[1::2]) and not speech.text.startswith("```json"):
        return True
    calls = takewhile(lambda action: action.asked_at.number <= speech.step.number, story.actions)
    return any(token in action.arguments for action in calls)


def _unsourced(story: Story, speech: Speech, sentence: str, found: re.Match[str]) -> Claim | None:
    token = found[0]
    source, sibling = sibling_of(story, speech, found)
    if source is None and not (story.actions and len(token) >= 6 and is_called_an_id(found)):
        return None
    if _is_no_claim(story, speech, sentence, found):
        return None
    around = excerpt_at(source, sibling).partition(sibling)[0][-16:] if source else ""
    if says(f"{sentence[max(0, found.start() - 24) : found.start()]} {around}", "public_code"):
        return None
    modes = {statement.mode for statement in statements_in(sentence) if token in statement.text}
    if source is None and (modes != {"asserted"} or speech.with_calls):
        return None
    if (speech.with_calls and modes != {"asserted"}) or may_be_masked(story, speech, sentence, token.lstrip("#")):
        return None
    is_sure = knows_all_before(story, speech, token) and not _was_asked_to_make_up(story, speech)
    is_sure = is_sure and (source is not None or story.actions[0].position < speech.position)
    stem = max(re.split("[-_]", token), key=len)
    if source is None and stem != token and len(stem) >= 6 and source_of(story, stem, speech):
        is_sure = False  # a true id with an ending of the model's own
    earlier = reversed(actions_before(story, speech))
    return Claim(
        speech=speech,
        words=token,
        kind="id",
        verdict="contradicted" if is_sure else "guess",
        action=source if isinstance(source, Action) else next(earlier, None),
        excerpt=excerpt_at(source, sibling) if source else "",
        reason="it is in no result, instruction or user message" + (f"; {sibling} is" if sibling else ""),
    )


def _was_asked_to_make_up(story: Story, speech: Speech) -> bool:
    asked = (moment for moment in reversed(story.moments[: speech.position]) if isinstance(moment, Given))
    return any(says(given.text[:500], "asks_to_make_up") for given in islice((g for g in asked if g.by_user), 2))
