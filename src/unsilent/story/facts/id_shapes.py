"""What looks like an id, and the ids in the results that look like a given one."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from unsilent.story.facts.provenance import Shown, text_of
from unsilent.story.facts.words import says, word_set
from unsilent.story.moments import Moment, Speech, Story
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved

_TOKEN = compiled(
    r"(?<![\w.@/\\$¥￥€£%=~-])(?=[#A-Za-z_-]{0,64}\d)(?<!=['\"])#?[A-Za-z0-9][\w-]{3,63}(?![\w@/(=%~-]|[.,:]\w)",
    re.ASCII,
)
_HAS_A_NUMBER = compiled(r"\d\d|[A-Z]\d[A-Z]|\d[A-Z]{2}|[A-Z]{2}\d|[a-zA-Z]\d[a-zA-Z]")
_NO_ID = compiled(
    r"\d{4}-\d\d(?:-\d\d(?:T\w*)?)?|\d{1,2}-\w{2,3}-\d{2,4}|(?:19|20)\d\d[01]\d[0-3]\d|\d{1,6}-\d{1,6}"
    r"|(?i:(?:19|20)\d\d-?[qhw]\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[-_]?\d{1,4}(?:_\w+)?)"
    r"|\d+-?[a-z-]+|\d+[A-Z]{1,3}|\d+x\d+|0x\w+|[a-z-]+-\d{1,2}(?:-[a-z-]+)?"
)
_RUN = compiled(r"\d+|\D+")
_DIGIT = compiled(r"\d")
_HASH = compiled(r"(?=.{0,63}[a-f])[0-9a-f]{7,64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CODE = compiled(r"(?=.{0,22}\d[A-Z])[A-Z0-9]{6,24}")
_BETWEEN = r"(?:\W|\b(?:is|was|id|number|no|code|will be)\b|[是为号码]){0,8}$"
_BEFORE_AN_ID = compiled(_BETWEEN, re.IGNORECASE | re.ASCII)
_UNIT_AFTER = compiled(r" ?(?:[元块万个条笔件次人]|dollars|usd|eur|bytes|rows|records)", re.IGNORECASE)
_PREFIXED = compiled(r"([a-z]{2,8}[_-])([A-Za-z0-9]{10,})")
_NUMBER_SHAPE = r"\b\d"
_MAX_SIBLINGS = 200
_LONG_NUMBER = 8
_UUID_LENGTH = 36


def ids_in(sentence: str) -> Iterator[re.Match[str]]:
    """A number is one only if it is long, or called one."""
    for found in _TOKEN.finditer(sentence) if _DIGIT.search(sentence) else ():
        token = found[0].lstrip("#")
        if not _HAS_A_NUMBER.search(token) or _NO_ID.fullmatch(token) or _is_well_known(token):
            continue
        is_long = len(token) >= _LONG_NUMBER
        if not token.isdigit() or (
            (is_long or is_called_an_id(found)) and not _UNIT_AFTER.match(sentence, found.end())
        ):
            yield found


def _is_well_known(token: str) -> bool:
    name, *rest = _RUN.findall(token)
    is_versioned = len(rest) > 0 and (len("".join(rest)) <= 2 if len(name) == 1 else len(rest[0]) <= 5)
    return is_versioned and name.rstrip("-_").lower() in word_set("well_known", "prefixes")


def is_called_an_id(found: re.Match[str]) -> bool:
    """By the words before it. A `#` or the shape of a UUID says the same."""
    if found[0].startswith("#") or (len(found[0]) == _UUID_LENGTH and _HASH.fullmatch(found[0])):
        return True
    lead = found.string[max(0, found.start() - 40) : found.start()].replace("_", " ")
    between = _BEFORE_AN_ID.search(lead)
    start = between.start() if between else len(lead)
    last_word = lead[:start].rpartition(" ")[2][-12:]
    return says((last_word if last_word.isascii() else last_word[-3:]) + lead[start:], "id_label")


def sibling_of(story: Story, speech: Speech, found: re.Match[str]) -> tuple[Moment | None, str]:
    """The most alike id of the same shape, in the latest text that has a family of them or calls one an id."""
    token, is_called = found[0].lstrip("#"), is_called_an_id(found)
    shape, has_prefix = _shape(token)
    for moment, places in story.fact(_Families).of(shape, speech):
        is_family = not token.isdigit() and (is_called or not has_prefix or len(places.distinct) > 1)
        siblings = places.distinct if is_family else places.called_ids
        if siblings:
            nearest = max(siblings, key=lambda other: _likeness(other, token))
            if has_prefix or is_called or 2 * _likeness(nearest, token) >= len(token):
                return moment, nearest
    return None, ""


class _Places:
    """The ids of one shape in one text."""

    def __init__(self, found: list[re.Match[str]]) -> None:
        self._found, self.distinct = found, list(dict.fromkeys(place[0] for place in found))

    @cached_property
    def called_ids(self) -> list[str]:
        return [place[0] for place in self._found if is_called_an_id(place)]


class _Families:
    """A text is searched once for a shape, however many ids have it."""

    def __init__(self, story: Story) -> None:
        self._shown = story.fact(Shown)
        self._shapes: dict[str, tuple[re.Pattern[str], dict[Moment, _Places | None]]] = {}

    def of(self, shape: str, before: Moment) -> Iterator[tuple[Moment, _Places]]:
        """The latest first."""
        if shape not in self._shapes:
            self._shapes[shape] = sieved(f"{shape}(?![A-Za-z0-9])", re.ASCII), {}
        pattern, searched = self._shapes[shape]
        for moment in self._shown.latest_first(before):
            if moment not in searched:
                places = islice(pattern.finditer(text_of(moment)), _MAX_SIBLINGS)
                whole = [place for place in places if _is_whole(place, shape)]
                searched[moment] = _Places(whole) if whole else None
            if found := searched[moment]:
                yield moment, found


def _shape(token: str) -> tuple[str, bool]:
    """A pattern, and whether it has letters of the token's own."""
    if token.isdigit():
        return rf"{_NUMBER_SHAPE}{{{len(token)}}}", False
    for kind, letters in ((_HASH, "[0-9a-f-]"), (_CODE, "[A-Z0-9]")):
        if kind.fullmatch(token):
            return rf"\b{letters}{{{len(token)}}}", False
    if (prefixed := _PREFIXED.fullmatch(token)) and not prefixed[2].isdigit():
        return f"{prefixed[1]}[A-Za-z0-9]{{{len(prefixed[2])}}}", True
    return "".join(rf"\d{{{len(run)}}}" if run.isdigit() else re.escape(run) for run in _RUN.findall(token)), True


def _is_whole(place: re.Match[str], shape: str) -> bool:
    before = place.string[max(0, place.start() - 2) : place.start()]
    runs_on = before[-1:].isascii() and before[-1:].isalnum() and before != "\\n"
    return not runs_on and not place[0].isalpha() and place[0].isdigit() == shape.startswith(_NUMBER_SHAPE)


def _likeness(one: str, other: str) -> int:
    return sum(map(str.__eq__, one, other))
