"""Any other figure that the model stated: shown to it, worked out from what was shown, or neither."""

import re
from collections.abc import Container, Iterator
from functools import partial
from itertools import combinations, islice, takewhile

from unsilent.story.facts.arithmetic import derivation, may_follow
from unsilent.story.facts.data import MAX_CHARS, fields_of, results_before
from unsilent.story.facts.id_shapes import ids_in
from unsilent.story.facts.numerals import Figure, figures_in, number_in, written
from unsilent.story.facts.provenance import Shown, excerpt_at, knows_all_before, text_of
from unsilent.story.facts.words import says
from unsilent.story.moments import Action, Given, Moment, Speech, Story
from unsilent.story.statements import sentences_of, statements_in
from unsilent.story.verdicts import Claim
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted
from unsilent.text.sieves import sieved

_MAX_FIGURES = 60
_MAX_KNOWN = 40
_MAX_BESIDE = 12
_MAX_ADDENDS = 6
_MAX_PROSE = 2000
_MAX_LOOKED_AT = 60
_MAX_PLACES = 500
_BEFORE_A_NUMBER = compiled(r"(?<![\w./])(?<!\w-)(?<!\d:)|(?<=\\n)", re.ASCII)
_AFTER_A_FRACTION = compiled(r"(?:0*|0{6}\d*)(?!\d)")
_AFTER_A_WHOLE = compiled(r"(?:\.0+)?(?![.:-]?\d)")
_OTHERWISE_WRITTEN = sieved(
    r"[一二两三四五六七八九十０-９\d][十百千万亿元块]|[０-９]|\d ?(?:[kKmM]\b|million|billion|€)"
)


def figure_claims(story: Story, speech: Speech, judged: Container[str]) -> Iterator[Claim]:
    """Only where the model had data before it: without that, a figure is its own knowledge.

    A figure that may be derived, by steps too loose to show, is neither supported nor a guess, and is left out.
    """
    results = results_before(story, speech)
    history = story.fact(Shown)
    for sentence, figure in islice(speech.fact(notable_in) if results else (), _MAX_FIGURES):
        if sentence in judged or not history.may_search("figure"):
            continue
        claim = partial(Claim, speech=speech, words=sentence, kind="figure")
        source, shown = _source(story, speech, figure)
        if source:
            action = source if isinstance(source, Action) else None
            yield claim(verdict="supported", action=action, excerpt=excerpt_at(source, shown))
            continue
        history.count_search("figure")
        if how := _derived(speech, figure, results):
            yield claim(verdict="supported", action=results[0], excerpt=f"{figure.text} is {how}")
        elif _is_a_guess(story, speech, sentence, figure):
            reason = f"{figure.text} is in no result, and no simple sum gives it"
            yield claim(verdict="guess", action=results[0], reason=reason)


def notable_in(speech: Speech) -> list[tuple[str, Figure]]:
    """Amounts, percentages and large numbers, each once."""
    found: dict[float, tuple[str, Figure]] = {}
    for sentence in sentences_of(speech):
        for figure in figures_in(sentence):
            is_large = figure.value >= 1000 and not figure.text.isdigit()
            if figure.value and (figure.is_money or is_large or (figure.is_percent and figure.value != 100)):
                found.setdefault(figure.value, (sentence, figure))
    return list(found.values())


def _is_a_guess(story: Story, speech: Speech, sentence: str, figure: Figure) -> bool:
    if says(sentence[: figure.end + 3], "bound") or says(sentence, "example") or "=" in sentence[: figure.start]:
        return False
    if any(found.mode != "asserted" for found in statements_in(sentence) if figure.text in found.text):
        return False
    results = results_before(story, speech)
    if any(written(figure.value).replace(",", "") in action.arguments for action in results):
        return False
    known = len(speech.fact(notable_in)) + sum(len(action.fact(_numbers)) for action in results)
    # Among many numbers, no search can rule out a sum.
    if known > (_MAX_ADDENDS if says(sentence, "whole_price") else _MAX_KNOWN):
        return False
    if any(len(action.result or "") > _MAX_PROSE and not action.fact(_columns) for action in results):
        return False
    is_excused = any(may_follow(figure, known) for known in _pools(story, speech, figure))
    return not is_excused and knows_all_before(story, speech, figure.text)


def _source(story: Story, speech: Speech, figure: Figure) -> tuple[Moment | None, str]:
    """A figure that is stated again, as a budget is in every reply, is sought only in what has been shown since."""
    traced = story.fact(_traced)
    since, found = traced.get(figure.value, (0, (None, "")))
    forms = dict.fromkeys(f"{figure.value:{spec}}".rstrip("0").rstrip(".") for spec in (".6f", ",.6f"))
    for moment in takewhile(lambda moment: moment.position >= since, story.fact(Shown).latest_first(speech)):
        text = text_of(moment)
        as_written = (form for form in forms if form in text and _stands_in(form, text))
        form = next(as_written, "") or next(
            (f.text for f in moment.fact(_otherwise_written) if f.equals(figure.value)), ""
        )
        if form:
            found = moment, form
            break
    traced[figure.value] = speech.position, found
    return found


def _traced(_: Story) -> dict[float, tuple[int, tuple[Moment | None, str]]]:
    """For each value, the last reply that it was sought for, and what was found. Replies are judged in order."""
    return {}


def _stands_in(number: str, text: str) -> bool:
    """As a number of its own, and no part of an id, a date or a time."""
    at, ending = -1, _AFTER_A_FRACTION if "." in number else _AFTER_A_WHOLE
    for _ in range(_MAX_PLACES):
        if (at := text.find(number, at + 1)) < 0:
            break
        if _BEFORE_A_NUMBER.match(text, at) and ending.match(text, at + len(number)):
            return True
    return False


def _otherwise_written(moment: Moment) -> list[Figure]:
    text = text_of(moment)[:MAX_CHARS]
    if (text.isascii() and isinstance(moment, Action) and text[:1] in "[{") or not _OTHERWISE_WRITTEN.search(text):
        return []
    return [
        figure for line in text.splitlines() if _OTHERWISE_WRITTEN.search(line) for figure in figures_in(line[:2000])
    ]


def _derived(speech: Speech, figure: Figure, results: list[Action]) -> str:
    for action in results[:3]:
        for name, column in action.fact(_columns).items():
            if len(column) > 1 and figure.matches(sum(column)):
                return f"the sum of {name} in {counted(len(column), 'record')}"
    return derivation(figure, _beside(speech, figure, following=0)[-_MAX_BESIDE:])


def _beside(speech: Speech, figure: Figure, *, following: int) -> list[float]:
    """The reply's figures before this one, and some that follow it."""
    said = [other.value for other in speech.fact(_all_figures)]
    at = said.index(figure.value) if figure.value in said else len(said)
    return [value for value in said[: at + 1 + following] if value != figure.value]


def _pools(story: Story, speech: Speech, figure: Figure) -> Iterator[list[float]]:
    """Figures that may have been worked with together, the likeliest first."""
    said = _beside(speech, figure, following=4)[-_MAX_KNOWN:]
    yield said
    recent = story.moments[max(0, speech.position - _MAX_LOOKED_AT) : speech.position]
    earlier = [other.value for moment in recent if isinstance(moment, Speech) for _, other in moment.fact(notable_in)]
    told = [f.value for moment in recent if isinstance(moment, Given) for f in figures_in(moment.text[-500:])]
    yield [*earlier[-_MAX_KNOWN:], *told[-10:], *said[-10:]]
    results = results_before(story, speech)
    for action in results[:5]:
        yield [*action.fact(_numbers)[:_MAX_KNOWN], *told[-5:], *said[-10:]]
    columns: dict[str, list[float]] = {}
    for action in reversed(results):
        for name, column in action.fact(_columns).items():
            columns.setdefault(name, []).extend(column)
    latest = list(columns.values())[-_MAX_BESIDE:]
    yield [value for column in latest for value in (sum(column), sum(column) / len(column), len(column))]
    yield from (column[-_MAX_KNOWN:] for column in latest)


def _all_figures(speech: Speech) -> list[Figure]:
    sentences = sentences_of(speech)
    ids = {found[0] for sentence in sentences for found in ids_in(sentence)}
    return [figure for sentence in sentences for figure in figures_in(sentence) if figure.text not in ids]


def _columns(action: Action) -> dict[str, list[float]]:
    """Each numeric field."""
    columns: dict[str, list[float]] = {}
    for field in fields_of(action):
        if (number := number_in(field.value)) is not None:
            columns.setdefault(field.name, []).append(number)
    return columns


def _numbers(action: Action) -> list[float]:
    """First what sums up each field, then the values themselves."""
    columns = list(action.fact(_columns).values())
    if not columns:
        return [figure.value for figure in figures_in((action.result or "")[:_MAX_PROSE])]
    long = [column for column in columns if len(column) > 1][:6]
    sums = [value for column in long for value in (sum(column), sum(column) / len(column))]
    pairs = ((one, other) for one, other in combinations(long, 2) if len(one) == len(other))
    products = sorted(sum(a * b for a, b in zip(*pair, strict=True)) for pair in pairs)
    return [*sums, *products, *(value for column in columns for value in column)]
