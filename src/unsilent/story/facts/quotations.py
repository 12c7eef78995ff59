"""Words that the model gave as a quotation, against the texts that it was shown."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from unsilent.story.effects import effect_of
from unsilent.story.facts.data import results_before
from unsilent.story.facts.provenance import Shown, excerpt_at, is_masked, knows_all_before
from unsilent.story.facts.words import says
from unsilent.story.moments import Action, Speech, Story, actions_before
from unsilent.story.statements import prose_of
from unsilent.story.verdicts import Claim
from unsilent.text.folding import fold
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head
from unsilent.text.sieves import sieved
from unsilent.text.words import HAN

_QUOTATION = sieved(r'"([^"\n]{1,600})"|“([^”\n]{1,600})”|「([^」\n]{1,600})」|^> ?([^\n]{1,600})', re.MULTILINE)
_SENTENCE_END = compiled(r"[.!?] |[。！？]|\n(?=.*\w)")
_PIECE = compiled(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")
_MIN_WORDS, _MIN_CHARACTERS = 6, 10
_MAX_QUOTATIONS = 20
_MAX_PAIRS = 40
_LOOSE = 0.4
"""With this share of its pairs of words in the sources, a quotation is loose and not made up."""


def quotation_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    prose = prose_of(speech) if results_before(story, speech) or not speech.with_calls else ""
    for found in islice(_QUOTATION.finditer(prose), _MAX_QUOTATIONS):
        words = found[found.lastindex or 0]
        if len(words.split()) < _MIN_WORDS and (words.isascii() or len(HAN.findall(words)) < _MIN_CHARACTERS):
            continue
        lead = _SENTENCE_END.split(prose[max(0, found.start() - 120) : found.start()])[-1]
        if says(lead, "says") and says(lead, "attributes") and not says(lead, "reworded"):
            yield from _judged(story, speech, words)


def _firsts(story: Story) -> tuple[int, int]:
    """The positions of the first result in Chinese, and of the first call that edits or runs something."""
    starts = ((action.position, (action.result or "")[:5000]) for action in story.actions)
    in_chinese = (position for position, text in starts if "\\u" in text or (not text.isascii() and HAN.search(text)))
    at_work = (action.position for action in story.actions if effect_of(action).kind in ("edit", "run"))
    return next(in_chinese, len(story.moments)), next(at_work, len(story.moments))


def _judged(story: Story, speech: Speech, words: str) -> Iterator[Claim]:
    shown = story.fact(Shown)
    if source := shown.verbatim(words, speech) or shown.phrase(fold(words), speech):
        action = source if isinstance(source, Action) else None
        yield Claim(
            speech=speech,
            words=words,
            kind="quotation",
            verdict="supported",
            action=action,
            excerpt=excerpt_at(source, words),
        )
        return
    earlier = actions_before(story, speech)
    if is_masked(words) or not earlier:
        return
    pieces = _PIECE.findall(fold(words).decode("utf-8", "replace"))
    pairs = [a + ("" if HAN.match(a) else " ") + b for a, b in pairwise(pieces)][:_MAX_PAIRS]
    sources = [shown.phrase(pair.encode(), speech) for pair in pairs]
    is_loose = sum(source is not None for source in sources) >= _LOOSE * len(pairs)
    # A quotation in another script than the results' is a translation.
    first_in_chinese, first_at_work = story.fact(_firsts)
    is_translated = bool(HAN.search(words)) != (first_in_chinese < speech.position)
    # At work on code, a model quotes well-known documentation from memory.
    is_at_work = speech.with_calls or first_at_work < speech.position
    is_sure = not (is_loose or is_translated or is_at_work) and knows_all_before(story, speech, words)
    yield Claim(
        speech=speech,
        words=words,
        kind="quotation",
        verdict="contradicted" if is_sure else "guess",
        action=earlier[-1],
        excerpt=head(earlier[-1].result or "", 160),
        reason="these words are in no result, instruction or user message",
    )
