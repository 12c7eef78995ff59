"""Where a user takes back what they or the notes said. The rules of the `context` family read it the same way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from unsilent.context.summaries import Fact

SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
MAX_SPOKEN_CHARS = 1500
"""A longer message is a pasted document, and not what the user says of themselves."""


@dataclass(frozen=True)
class Change:
    old_at: int
    """-1 in the notes."""
    new_at: int
    old: str
    new: str
    old_words: str
    new_words: str
    is_wish: bool


def changes_in(said: Sequence[str], notes: str = "") -> list[Change]:
    from unsilent.model import Step
    from unsilent.story import Given
    from unsilent.story.revisions.corrections import corrections_in

    step, places = Step(id="", kind="model"), dict[Any, int]()
    for place, text in enumerate([notes, *said], -1):
        places[Given(step, "", text, by_user=place >= 0)] = place
    story: Any = SimpleNamespace(moments=list(places))
    sides = ((found.old, found.new, found.is_wish) for found in corrections_in(story))
    return [
        Change(places[old.moment], places[new.moment], old.value.text, new.value.text, old.words, new.words, is_wish)
        for old, new, is_wish in sides
    ]


def choices_in(said: Sequence[tuple[int, str, bool]]) -> list[tuple[int, str, Fact]]:
    """The user's last word on their billing period, tier or system.

    Sentences come with their place, and whether a summary has them.
    """
    from unsilent.model import Step
    from unsilent.story import Given
    from unsilent.story.revisions.assertions import MAX_SENTENCE, assertions_in
    from unsilent.story.revisions.values import forms_of, is_marked

    given, latest = Given(Step(id="", kind="model"), "", "", by_user=True), dict[str, tuple[int, str, Fact]]()
    for place, sentence, is_retold in (one for one in said if len(one[1]) <= MAX_SENTENCE):
        is_note = is_retold and speaks_of("the_user", sentence)
        for found in assertions_in(given, sentence, is_note=is_note):
            if is_marked(found.value.kind, "single") and found.attribute and not found.is_rejected:
                latest[found.value.kind] = place, sentence, Fact("choice", found.value.text, forms_of(found.value))
    return list(latest.values())


def speaks_of(cue: str, text: str) -> bool:
    """`cue` is an entry of `data/revisions.toml`."""
    from unsilent.story.revisions.values import says

    return says(text[:2000], cue)
