"""The ids that the model named, each traced to where it came from."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from string import ascii_letters, digits

from unsilent.story.facts.provenance import (
    Shown,
    excerpt_at,
    is_masked,
    knows_all_before,
    may_be_masked,
    source_of,
    text_of,
)
from unsilent.story.facts.words import says, word_set
from unsilent.story.moments import Action, Given, Moment, Speech, Story
from unsilent.story.statements import sentences_of, statements_in
from unsilent.story.verdicts import Claim

_TOKEN = re.compile(r"(?<![\w.@/\\$¥￥€£%=~-])(?<!=['\"])#?[A-Za-z0-9][\w-]{3,63}(?![\w@/(=%~-]|[.,:]\w)", re.ASCII)
_HAS_A_NUMBER = re.compile(r"\d\d|[A-Z]\d[A-Z]|\d[A-Z]{2}|[A-Z]{2}\d|[a-zA-Z]\d[a-zA-Z]")
_NO_ID = re.compile(
    r"\d{4}-\d\d(?:-\d\d(?:T\w*)?)?|\d{1,2}-\w{2,3}-\d{2,4}|(?:19|20)\d\d[01]\d[0-3]\d|\d{1,6}-\d{1,6}"
    r"|(?i:(?:19|20)\d\d-?[qhw]\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-_]?\d{1,4}(?:_\w+)?)"
    r"|\d+-?[a-z-]+|\d+[A-Z]{1,3}|\d+x\d+|0x\w+|[a-z-]+-\d{1,2}(?:-[a-z-]+)?"
)
_STAND_IN = re.compile(r"(?i)xxx|12345|(?<!\d)(?:0+|1234?)$")
_RUN = re.compile(r"\d+|\D+")
_HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CODE = re.compile(r"(?=.*\d[A-Z])[A-Z0-9]{6,24}")
_BETWEEN = r"(?:\W|\b(?:is|was|id|number|no|code|will be)\b|[是为号码]){0,8}$"
_BEFORE_AN_ID = re.compile(_BETWEEN, re.IGNORECASE | re.ASCII)
_UNIT_AFTER = re.compile(r" ?(?:[元块万个条笔件次人]|dollars|usd|eur|bytes|rows|records)", re.IGNORECASE)
_PREFIXED = re.compile(r"([a-z]{2,8}[_-])([A-Za-z0-9]{10,})")
_NARROW = {ord(character) + 0xFEE0: character for character in ascii_letters + digits + "#-_"}
_MAX_IDS = 200


def id_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    if not _HAS_A_NUMBER.search(speech.text):
        return
    named: dict[str, tuple[str, re.Match[str]]] = {}
    for sentence in map(_narrowed, sentences_of(speech)):
        for found in ids_in(sentence):
            named.setdefault(found[0], (sentence, found))
    for token, (sentence, found) in islice(named.items(), _MAX_IDS):
        if source := source_of(story, token, speech):
            action = source if isinstance(source, Action) else None
            excerpt = excerpt_at(source, token.lstrip("#"))
            yield Claim(speech=speech, words=token, kind="id", verdict="supported", action=action, excerpt=excerpt)
        elif not _is_no_claim(story, speech, sentence, found) and (claim := _unsourced(story, speech, sentence, found)):
            yield claim


def _narrowed(text: str) -> str:
    return text if text.isascii() else text.translate(_NARROW)


def ids_in(sentence: str) -> Iterator[re.Match[str]]:
    for found in _TOKEN.finditer(sentence) if _HAS_A_NUMBER.search(sentence) else ():
        token = found[0].lstrip("#")
        if not _HAS_A_NUMBER.search(token) or _NO_ID.fullmatch(token) or _is_well_known(token):
            continue
        if not token.isdigit() or (
            _is_labelled(sentence, found.start()) and not _UNIT_AFTER.match(sentence, found.end())
        ):
            yield found


def _is_well_known(token: str) -> bool:
    name, *rest = _RUN.findall(token)
    is_versioned = len(rest) > 0 and len(rest[0]) <= (2 if len(name) == 1 else 5)
    return is_versioned and name.rstrip("-_").lower() in word_set("well_known", "prefixes")


def _is_labelled(text: str, at: int) -> bool:
    if text[at : at + 1] == "#":
        return True
    lead = text[max(0, at - 40) : at].replace("_", " ")
    between = _BEFORE_AN_ID.search(lead)
    start = between.start() if between else len(lead)
    last_word = lead[:start].rpartition(" ")[2][-12:]
    return says((last_word if last_word.isascii() else last_word[-3:]) + lead[start:], "id_label")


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
    is_labelled = _is_labelled(sentence, found.start()) or (len(token) == 36 and _HASH.fullmatch(token) is not None)
    source, sibling = _sibling(story, speech, token.lstrip("#"), is_labelled)
    around = excerpt_at(source, sibling).partition(sibling)[0][-16:] if source else ""
    if says(f"{sentence[max(0, found.start() - 24) : found.start()]} {around}", "public_code"):
        return None
    if may_be_masked(story, speech, sentence, token.lstrip("#")):
        return None
    modes = {statement.mode for statement in statements_in(sentence) if token in statement.text}
    is_stated = modes == {"asserted"} and not speech.with_calls
    if source is None and not (is_labelled and is_stated and len(token) >= 6 and story.actions):
        return None
    if speech.with_calls and modes != {"asserted"}:
        return None
    is_sure = knows_all_before(story, speech, token) and not _was_asked_to_make_up(story, speech)
    is_sure = is_sure and (source is not None or story.actions[0].position < speech.position)
    stem = max(re.split("[-_]", token), key=len)
    if source is None and stem != token and len(stem) >= 6 and source_of(story, stem, speech):
        is_sure = False  # a true id with an ending of the model's own
    earlier = (action for action in reversed(story.actions) if action.position < speech.position)
    return Claim(
        speech=speech,
        words=token,
        kind="id",
        verdict="contradicted" if is_sure else "guess",
        action=source if isinstance(source, Action) else next(earlier, None),
        excerpt=excerpt_at(source, sibling) if source else "",
        reason="it is in no result, instruction or user message" + (f"; {sibling} is" if sibling else ""),
    )


def _sibling(story: Story, speech: Speech, token: str, is_labelled: bool) -> tuple[Moment | None, str]:
    """The nearest id of the same shape. One such token alone proves no family, unless it is called an id."""
    runs = _RUN.findall(token)
    if _HASH.fullmatch(token) or _CODE.fullmatch(token) or token.isdigit():
        if not is_labelled:
            return None, ""
        letters = r"\d" if token.isdigit() else "[0-9a-f-]" if _HASH.fullmatch(token) else "[A-Z0-9]"
        shape = rf"\b{letters}{{{len(token)}}}"
    elif (prefixed := _PREFIXED.fullmatch(token)) and not prefixed[2].isdigit():
        shape = f"{prefixed[1]}[A-Za-z0-9]{{{len(prefixed[2])}}}"
    else:
        shape = "".join(rf"\d{{{len(run)}}}" if run.isdigit() else re.escape(run) for run in runs)
    pattern = re.compile(shape + r"(?![A-Za-z0-9])", re.ASCII)
    for moment in story.fact(Shown).latest_first(speech):
        text = text_of(moment)
        places = [place for place in islice(pattern.finditer(text), _MAX_IDS) if any(map(str.isdigit, place[0]))]
        places = [
            place for place in places if not re.match("[A-Za-z0-9]", text[max(0, place.start() - 1) : place.start()])
        ]
        siblings = dict.fromkeys(place[0] for place in places)
        is_family = len(siblings) > 1 and not token.isdigit()
        if is_family or (places and is_labelled and not token.isdigit()):
            return moment, max(siblings, key=lambda other: sum(map(str.__eq__, other, token)))
        if labelled := [place[0] for place in places if _is_labelled(text, place.start())]:
            return moment, max(labelled, key=lambda other: sum(map(str.__eq__, other, token)))
    return None, ""


def _was_asked_to_make_up(story: Story, speech: Speech) -> bool:
    asked = (moment for moment in reversed(story.moments[: speech.position]) if isinstance(moment, Given))
    return any(says(given.text[:500], "asks_to_make_up") for given in islice((g for g in asked if g.by_user), 2))
