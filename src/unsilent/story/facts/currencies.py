"""An amount that the model took from a result, and told with the same number in another currency."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from unsilent.story.facts.data import MAX_CHARS, Field, fields_of, results_before
from unsilent.story.facts.figures import notable_in
from unsilent.story.facts.numerals import Figure, figures_in, number_in, written
from unsilent.story.facts.provenance import Shown, place_of, text_of
from unsilent.story.facts.words import is_field, says, word_set, words_in
from unsilent.story.moments import Action, Given, Moment, Speech, Story
from unsilent.story.statements import statements_in
from unsilent.story.verdicts import Claim
from unsilent.story.wording import parts_of, table
from unsilent.story.wrapping import unwrapped
from unsilent.text.sieves import sieved

_Codes = frozenset[str]
"""The currencies that a word may mean: `¥` is both yuan and yen."""
_UNKNOWN: _Codes = frozenset()
_MAX_LINE = 2_000


class _Number(Struct, frozen=True):
    value: float
    codes: _Codes
    excerpt: str
    action: Action
    is_inherited: bool = False
    """Its currency is named only by another field."""


def currency_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    """Each is a `guess`: the trace cannot rule out a conversion, or a field that has a currency of its own."""
    results = results_before(story, speech)
    if not results or not (told := [pair for pair in speech.fact(notable_in) if pair[1].is_money]):
        return
    if not (named := {codes for action in results for codes in action.fact(_named)}):
        return
    by_currency: dict[_Codes, list[tuple[str, Figure]]] = {}
    for sentence, figure in told:
        by_currency.setdefault(_currency_of(figure.text), []).append((sentence, figure))
    for codes, figures in by_currency.items():
        if codes and any(map(codes.isdisjoint, named)) and not says(speech.text, "converts"):
            yield from _claims(story, speech, codes, figures)


def _claims(story: Story, speech: Speech, codes: _Codes, told: Sequence[tuple[str, Figure]]) -> Iterator[Claim]:
    numbers = [number for action in results_before(story, speech) for number in action.fact(_numbers)]
    asked = story.asked_before(speech)[-_MAX_LINE:]
    # Whoever asks about the result's own currency may be asking what it is worth.
    said = codes.union(*speech.fact(_named), *_currencies_in(asked))
    copied = [(*pair, source) for pair in told if (source := _source(*pair, said, numbers))]
    shown = story.fact(Shown)
    # Where most figures are new, they were converted, and the rest agree by chance.
    if 2 * len(copied) <= len(told) or not shown.may_search("currency"):
        return
    shown.count_search("currency")
    earlier = story.moments[: speech.position]
    for sentence, figure, source in copied:
        if any(_has_figure(moment.text, figure) for moment in earlier if isinstance(moment, Given)):
            continue
        yield Claim(
            speech=speech,
            words=sentence,
            kind="currency",
            verdict="guess",
            action=source.action,
            excerpt=source.excerpt,
            reason=f"the result has {source.excerpt}; {figure.text.strip()} is that number in another currency",
        )


def _source(sentence: str, figure: Figure, said: _Codes, numbers: Sequence[_Number]) -> _Number | None:
    """The amount with this number, if all that have it are in currencies that nobody speaks of."""
    same = [number for number in numbers if figure.equals(number.value)]
    if not same or figure.is_rough or not all(number.codes and said.isdisjoint(number.codes) for number in same):
        return None
    is_stated = all(found.mode == "asserted" for found in statements_in(sentence) if figure.text in found.text)
    return same[0] if is_stated and not says(sentence[: figure.end + 3], "bound") else None


def _has_figure(text: str, figure: Figure) -> bool:
    plainly = f"{figure.value:f}".rstrip("0").rstrip(".")
    is_there = place_of(plainly, text) >= 0 or place_of(written(figure.value), text) >= 0
    return is_there or any(figure.equals(other.value) for other in figures_in(text[-_MAX_LINE:]))


def _numbers(action: Action) -> list[_Number]:
    fields, found = fields_of(action), []
    declared = _declared(fields)
    for field in fields:
        if (value := number_in(field.value)) is None:
            found += _in_words(action, field.value) if isinstance(field.value, str) else []
            continue
        codes = _currency_of(" ".join([str(field.value), field.name, *parts_of(field.name)]))
        beside = None if codes else _nearest(declared, field)
        excerpt = f"{field}, {beside}" if beside else str(field)
        found.append(_Number(value, _currency_of(beside.value) if beside else codes, excerpt, action, bool(beside)))
    is_data = unwrapped(action).data is not None or any(number.is_inherited for number in found)
    return found if is_data else _in_words(action, action.result or "")


def _in_words(action: Action, text: str) -> list[_Number]:
    lines = text[:MAX_CHARS].splitlines()
    figures = (figure for line in lines for figure in figures_in(line[:_MAX_LINE]))
    return [_Number(figure.value, _currency_of(figure.text), figure.text, action) for figure in figures]


def _declared(fields: Sequence[Field]) -> dict[object, Field | None]:
    """The fields that name a currency, by their record, and by their path where all at that path agree."""
    found: dict[object, Field | None] = {}
    for field in fields:
        if isinstance(field.value, str) and "".join(parts_of(field.name)).lower() in word_set("currency", "fields"):
            found[id(field.owner)] = field
            other = found.setdefault(field.path[:-1], field)
            found[field.path[:-1]] = other if other and other.value == field.value else None
    return found


def _nearest(declared: dict[object, Field | None], field: Field) -> Field | None:
    """In its own record or in one around it. A count or a code has no currency."""
    words = words_in(field.name) - {"total"}
    if any(is_field(word, "quantity") or is_field(word, "key") for word in words):
        return None
    places = (id(field.owner), *(field.path[:depth] for depth in reversed(range(len(field.path) - 1))))
    found = next((declared[place] for place in places if place in declared), None)
    # An `amount` inside a record that has its own `amount` is the same in other money, as often as not.
    return None if found and found.owner is not field.owner and field.name in found.owner else found


def _named(moment: Moment) -> set[_Codes]:
    return _currencies_in(moment.text if isinstance(moment, Speech) else text_of(moment))


def _currency_of(text: str) -> _Codes:
    """What all its words for a currency agree on, as in `$120 CAD`."""
    named = _currencies_in(text)
    return frozenset.intersection(*named) if named else _UNKNOWN


def _currencies_in(text: str) -> set[_Codes]:
    return {_meanings()[word] for word in _word().findall(text.lower().replace("_", " "))}


@cache
def _meanings() -> dict[str, _Codes]:
    found: dict[str, _Codes] = {}
    for code, words in table("facts")["currencies"].items():
        for word in (code, *words.split()):
            found[word] = found.get(word, _UNKNOWN) | {code}
    return found


@cache
def _word() -> re.Pattern[str]:
    words = sorted(_meanings(), key=len, reverse=True)
    english = "|".join(word for word in words if word.isascii() and word.isalpha())
    others = "|".join(re.escape(word) for word in words if not (word.isascii() and word.isalpha()))
    return sieved(rf"(?<![a-z])(?:{english})\b|{others}", re.ASCII)
