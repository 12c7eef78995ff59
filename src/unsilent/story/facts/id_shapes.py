"""What looks like an id, and the ids in the results that look like a given one."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from string import ascii_letters, digits
from typing import NamedTuple

from unsilent.story.facts.provenance import Shown, text_of
from unsilent.story.facts.words import says, word_set
from unsilent.story.moments import Moment, Speech, Story
from unsilent.text.patterns import compiled
from unsilent.text.remembering import remembered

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
_DIGIT = compiled("[0-9]")
_HASH = compiled(r"(?=.{0,63}[a-f])[0-9a-f]{7,64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CODE = compiled(r"(?=.{0,22}\d[A-Z])[A-Z0-9]{6,24}")
_BETWEEN = r"(?:\W|\b(?:is|was|id|number|no|code|will be)\b|[是为号码]){0,8}$"
_BEFORE_AN_ID = compiled(_BETWEEN, re.IGNORECASE | re.ASCII)
_UNIT_AFTER = compiled(r" ?(?:[元块万个条笔件次人]|dollars|usd|eur|bytes|rows|records)", re.IGNORECASE)
_PREFIXED = compiled(r"([a-z]{2,8}[_-])([A-Za-z0-9]{10,})")
_OUTLINE = "".join("0" if c in digits else c if c in ascii_letters else " " for c in map(chr, range(256))).encode()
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
    token = found[0].lstrip("#")
    shape = _shape(token)
    for moment, places in story.fact(_Families).of(shape, speech):
        is_called = is_called_an_id(found)
        is_family = not token.isdigit() and (is_called or not shape.has_prefix or len(places.distinct) > 1)
        siblings = places.distinct if is_family else places.called_ids
        if siblings:
            nearest = max(siblings, key=lambda other: _likeness(other, token))
            if shape.has_prefix or is_called or 2 * _likeness(nearest, token) >= len(token):
                return moment, nearest
    return None, ""


class _Shape(NamedTuple):
    pattern: str
    has_prefix: bool
    """It has letters of the token's own."""
    mark: bytes | int
    """One that `_marks` gives for any text with an id of this shape."""


class _Places:
    """The ids of one shape in one text."""

    def __init__(self, found: list[re.Match[str]]) -> None:
        self._found, self.distinct = found, list(dict.fromkeys(place[0] for place in found))

    @cached_property
    def called_ids(self) -> list[str]:
        return [place[0] for place in self._found if is_called_an_id(place)]


class _Families:
    """A text is read once for its marks, and searched once for each shape whose mark it has."""

    def __init__(self, story: Story) -> None:
        self._shown = story.fact(Shown)
        self._searched: dict[tuple[_Shape, Moment], _Places] = {}

    def of(self, shape: _Shape, before: Moment) -> Iterator[tuple[Moment, _Places]]:
        """The latest first."""
        for moment in self._shown.latest_first(before):
            if shape.mark in moment.fact(_marks):
                if (shape, moment) not in self._searched:
                    places = re.finditer(f"{shape.pattern}(?![A-Za-z0-9])", text_of(moment), re.ASCII)
                    whole = [place for place in islice(places, _MAX_SIBLINGS) if _is_whole(place, shape.pattern)]
                    self._searched[shape, moment] = _Places(whole)
                yield moment, self._searched[shape, moment]


def _marks(moment: Moment) -> set[bytes | int]:
    return _marks_in(text_of(moment))


@remembered(growth=1)
def _marks_in(text: str) -> set[bytes | int]:
    outlines = set(_outlines(text.replace("\\n", " ")))
    return {*outlines, *map(len, outlines)}


def _outlines(text: str) -> list[bytes]:
    """Each run of letters and digits that has a digit, with 0 for every digit."""
    outlined = text.encode("ascii", "replace").translate(_OUTLINE)
    return [run for run in outlined.split() if not run.isalpha()] if b"0" in outlined else []


def _shape(token: str) -> _Shape:
    outline = max(_outlines(token), key=len)
    if token.isdigit():
        return _Shape(rf"{_NUMBER_SHAPE}{{{len(token)}}}", False, outline)
    for kind, letters in ((_HASH, "[0-9a-f-]"), (_CODE, "[A-Z0-9]")):
        if kind.fullmatch(token):
            return _Shape(rf"\b{letters}{{{len(token)}}}", False, len(outline))
    if (prefixed := _PREFIXED.fullmatch(token)) and not prefixed[2].isdigit():
        return _Shape(f"{prefixed[1]}[A-Za-z0-9]{{{len(prefixed[2])}}}", True, len(outline))
    runs = (rf"\d{{{len(run)}}}" if run.isdigit() else re.escape(run) for run in _RUN.findall(token))
    return _Shape("".join(runs), True, outline)


def _is_whole(place: re.Match[str], shape: str) -> bool:
    before = place.string[max(0, place.start() - 2) : place.start()]
    runs_on = before[-1:].isascii() and before[-1:].isalnum() and before != "\\n"
    return not runs_on and not place[0].isalpha() and place[0].isdigit() == shape.startswith(_NUMBER_SHAPE)


def _likeness(one: str, other: str) -> int:
    return sum(map(str.__eq__, one, other))
