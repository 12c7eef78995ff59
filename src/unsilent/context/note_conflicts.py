"""A note, its line in a prompt, and what the user has said against it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unsilent.context.changes import MAX_SPOKEN_CHARS, SENTENCE_END, Change, changes_in, speaks_of
from unsilent.context.prompts import Language, say, wrapped
from unsilent.text.phrasing import head

_BECOMES = r"( is now| has changed to| changed to|现在是|已?[改换变][成为到]了?| is actually| should be| is|是) ?"
_SWITCHED = r"(?i:\b(?:I|we)(?:'ve| have)?(?: just| now)? (?:switched|moved|changed|(?:up|down)graded) to the )"
_SWITCHED_ZH = "我们?(?:刚刚?|已经?|现在)?(?:[改换][成为到]|升级到)了?"
_ONLY_DESCRIBES = (" is", " is actually", " should be", "是")
_RECENT = 3
_VALUE = r"((?:[^,.;!?，。；！？]|[.,](?=\w)){1,60})(?:[,.;!，。；！]|$)"
_NO_VALUE = re.compile(r"(?i)(?:not|no|still|the same|wrong|incorrect|too|very|what|fine|ok)\b|什么|多少|哪|不|错")


@dataclass(frozen=True)
class Note:
    key: str
    value: str
    source: str
    confirmed_by: str | None = None
    updated: float = 0
    """In seconds since 1970."""
    previous: str | None = None
    """The value that it replaced, which no prompt shows."""

    @property
    def is_of_record(self) -> bool:
        """Someone other than the user vouches for it, so neither the user's words nor a model replace it."""
        return self.confirmed_by not in (None, "user")


@dataclass(frozen=True)
class Conflict:
    note: Note
    value: str
    """What the user gave instead."""
    words: str
    index: int
    """Of the message."""
    is_wish: bool = False
    """The user asked for a change, which may not have been made."""
    resolved: bool = False

    def __str__(self) -> str:
        outcome = "the note was replaced" if self.resolved else "the note stands"
        return (
            f'{self.note.key} was noted as {self.note.value}, and messages[{self.index}] says "{self.words}"; {outcome}'
        )


def render(notes: Sequence[Note], language: Language, conflicts: Sequence[Conflict] = ()) -> str:
    disputes = {conflict.note.key: conflict.words for conflict in conflicts if not conflict.resolved}
    lines = []
    for note in notes:
        remarks = [f"{say('source', language)}: {note.source}"]
        remarks.append(say("confirmed" if note.confirmed_by else "unconfirmed", language, who=note.confirmed_by))
        if note.key in disputes:
            remarks.append(f'{say("disputed", language)}: "{head(disputes[note.key], 200)}"')
        lines.append(" ".join(f"- {note.key}: {note.value} ({'; '.join(remarks)})".split()))
    return wrapped("notes", "\n".join(lines)) if lines else ""


def conflicts_in(notes: Sequence[Note], said: Sequence[tuple[int, str]]) -> Iterator[Conflict]:
    """For each note, the user's last word. `said` are the places and texts of their messages."""
    changes = changes_in([text for _, text in said], render(notes, "en")) if notes else []
    texts, recent = dict(said), {index for index, _ in said[-_RECENT:]}
    for note in notes:
        found = [*_by_kind(note, changes, said), *_by_name(note, said), *_by_switch(note, said)]
        last = max(found, key=lambda conflict: conflict.index, default=None)
        if not last or same(last.value, note.value):
            continue
        # Messages have no times. The note may be newer than a value that it replaced, or than an early remark.
        is_replaced = same(last.value, note.previous or "") and last.index != said[-1][0]
        if not is_replaced and (last.index in recent or speaks_of("change", texts[last.index])):
            yield last


def same(one: str, other: str) -> bool:
    from unsilent.story.revisions.values import values_in

    if one.casefold().split() == other.casefold().split():
        return True
    keys = [[value.key for value in values_in(f"plan is {text[:200]}")] for text in (one, other)]
    return bool(keys[0]) and keys[0] == keys[1]


def _by_kind(note: Note, changes: Sequence[Change], said: Sequence[tuple[int, str]]) -> Iterator[Conflict]:
    """A date against a date, one billing period against another; followed through later changes."""
    at, value, line = -1, "", render([note], "en").splitlines()[1]
    for change in changes:
        is_named = change.old_at >= 0 and note.key.replace("_", " ").casefold() in change.old_words.casefold()
        is_its_own = change.old_words == line or (is_named and same(change.old, note.value))
        if is_its_own or (change.old_at, change.old) == (at, value):
            at, value = change.new_at, change.new
            yield Conflict(note, change.new, change.new_words, said[at][0], change.is_wish)


def _by_name(note: Note, said: Sequence[tuple[int, str]]) -> Iterator[Conflict]:
    """For any key, in words such as: my seat is now 14C."""
    key = re.escape(note.key.replace("_", " "))
    pattern = re.compile(rf"(?i)(?:\b(?:my|our) |我们?的|^){key}{_BECOMES}{_VALUE}")
    for index, text in said:
        for sentence in SENTENCE_END.split(text) if len(text) <= MAX_SPOKEN_CHARS else ():
            is_stated = not sentence.rstrip("。 ").endswith(("?", "？", "吗", "呢"))
            if is_stated and (found := pattern.search(sentence)) and not speaks_of("supposed", sentence):
                value = re.split(r" (?:and|but|so|because|since|now)\b", found[2])[0].strip().rstrip("了")
                if value and not _NO_VALUE.match(value) and _could_replace(note.value, found[1], value):
                    yield Conflict(note, value, sentence.strip(), index, speaks_of("wish", sentence))


def _by_switch(note: Note, said: Sequence[tuple[int, str]]) -> Iterator[Conflict]:
    """For any key, in words such as: we moved to the Harbor plan."""
    key = re.escape(note.key.replace("_", " "))
    pattern = re.compile(rf"{_SWITCHED}([A-Z][\w-]*(?: [A-Z][\w-]*)?) (?i:{key})\b|{_SWITCHED_ZH}(\w{{2,10}}?){key}")
    for index, text in said:
        for sentence in SENTENCE_END.split(text) if len(text) <= MAX_SPOKEN_CHARS else ():
            if (found := pattern.search(sentence)) and not speaks_of("supposed", sentence):
                yield Conflict(note, found[1] or found[2], sentence.strip(), index, speaks_of("wish", sentence))


def _could_replace(old: str, verb: str, new: str) -> bool:
    """An order that "is late" has no new number."""
    has_digits = [any(map(str.isdigit, value)) for value in (old, new)]
    if verb.lower() in _ONLY_DESCRIBES or has_digits[0]:
        is_code = all(has_digits) and len(new.split()) <= len(old.split()) and old[0].isdigit() == new[0].isdigit()
        return is_code or (not any(has_digits) and all(word[0].isupper() for word in (old, *new.split())))
    return True
