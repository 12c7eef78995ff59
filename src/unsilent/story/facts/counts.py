"""How many the model said that there are, against the records that it was shown."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from unsilent.story.facts.counting import Count, counts_in, leftover, terms_in
from unsilent.story.facts.data import fields_of, results_before, tree_of
from unsilent.story.facts.listings import WRAPPERS, Listing, listings_of
from unsilent.story.facts.numerals import figures_in, number_in
from unsilent.story.facts.provenance import source_of
from unsilent.story.facts.words import is_field, mentions, word_set, words_in
from unsilent.story.moments import Speech, Story
from unsilent.story.statements import prose_of, sentences_of
from unsilent.story.verdicts import Claim, Verdict
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted

_TRUE = ("true", "yes", "是")
_DATE = compiled(r"\d{4}-(0[1-9]|1[0-2])-(\d\d)")
_MONTHS = "january february march april may june july august september october november december"
_NAMING = ("name", "title", "名称", "姓名")
"""Rows with one value in such a field may be counted as one thing, as an alert that fires on three hosts."""
_MAX_COUNTS = 12
_TELLING = 13
"""A smaller number stands in any text by chance."""
_ADVICE = frozenset({"option", "choice"})


def count_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    results = [action for action in results_before(story, speech) if action.turn == speech.turn]
    for sentence, count in speech.fact(_counts) if results else ():
        every = [listing for action in results for listing in listings_of(action)]
        named = [listing for listing in every if _is_named(count, listing, is_alone=len(every) == 1)]
        if fitting := [listing for listing in named if _flag(count, listing)] or ([] if count.is_of_some else named):
            yield _judged(story, speech, sentence, count, fitting)


def _counts(speech: Speech) -> list[tuple[str, Count]]:
    every = ((sentence, count) for sentence in sentences_of(speech) for count in counts_in(sentence))
    return list(islice(every, _MAX_COUNTS))


def _is_named(count: Count, listing: Listing, *, is_alone: bool) -> bool:
    generic = word_set("counting", "generic")
    if not count.things.isascii() or not count.things:
        terms = set(terms_in(count.things, listing.title + listing.action.arguments))
        return bool(terms - generic) or (is_alone and not leftover(count.things, _context(listing)))
    plurals = [word for word in count.things.split() if word.endswith("s") or count.figure.value == 1]
    noun = words_in(plurals[-1] if plurals else count.things.split()[-1])
    if noun <= generic and any(record.label in count.rest for record in listing.records[:200] if record.label):
        return False  # the items of one record
    if noun <= words_in(listing.title):
        return True
    # "You have two options" may be the model's own advice.
    is_tied = _flag(count, listing) or words_in(count.things) & words_in(_context(listing)) or not noun & _ADVICE
    return noun <= generic and bool(is_tied) and (is_alone or words_in(listing.name) <= WRAPPERS | generic)


def _context(listing: Listing) -> str:
    """Words that describe the whole listing."""
    outer = [
        str(field.value)[:60] for field in fields_of(listing.action)[:50] if field.owner is tree_of(listing.action)
    ]
    arguments = listing.action.arguments[:500]
    return " ".join([listing.name, listing.action.tool, arguments, *_dates_in_words(arguments), *outer])


def _dates_in_words(arguments: str) -> Iterator[str]:
    """A call for `2026-03-05` has picked the records of "5th March" already."""
    for month, day in _DATE.findall(arguments):
        name = _MONTHS.split()[int(month) - 1]
        yield f"{name} {name[:3]} {int(month)} {int(day)} st nd rd th day date"


def _by_date(listing: Listing) -> Iterator[int]:
    """A call for a stretch of time brings more than the day, or the month, at its edge."""
    for date in _DATE.finditer(listing.action.arguments[:500]):
        for start in (date[0], date[0][: len("2026-03")]):
            yield sum(any(value.startswith(start) for value in record.values) for record in listing.records)


def _sums(listing: Listing) -> Iterable[float]:
    """Of each column: three kinds of seat may come to 29 tickets."""
    sums: defaultdict[str, float] = defaultdict(float)
    for record in listing.records:
        for name, value in zip(record.names, record.values, strict=True):
            sums[name] += number_in(value) or 0
    return sums.values()


def _groups(listing: Listing) -> Counter[tuple[str, str]]:
    return Counter(cell for record in listing.records for cell in set(zip(record.names, record.values, strict=True)))


def _flag(count: Count, listing: Listing) -> tuple[str, str] | None:
    """The field and value by which the sentence picks records: "available" is `available: true`."""
    text = f"{count.things} {count.rest}"
    for name, value in _groups(listing):
        is_true = value.lower() in _TRUE and mentions(text, name.rpartition(".")[2])
        if is_true or (is_field(name, "state") and len(value) > 1 and mentions(text, value)):
            return name, value
    return None


def _judged(story: Story, speech: Speech, sentence: str, count: Count, fitting: list[Listing]) -> Claim:
    def claim(verdict: Verdict, listing: Listing, excerpt: str, reason: str = "") -> Claim:
        action = listing.action
        return Claim(
            speech=speech, words=sentence, kind="count", verdict=verdict, action=action, excerpt=excerpt, reason=reason
        )

    stated = count.figure
    expected = [(listing, *_expected(count, listing)) for listing in fitting]
    for listing, number, excerpt in expected:
        if stated.equals(number) or ((stated.is_rough or stated.step > 1) and stated.matches(number)):
            return claim("supported", listing, excerpt)
    listing, number, excerpt = expected[0]
    together = sum(number for _, number, _ in expected)
    distinct = len({record.values for found in fitting for record in found.records})
    if stated.equals(together) or (stated.equals(distinct) and not _flag(count, listing)):
        return claim("supported", listing, f"{counted(int(stated.value), 'record')} in {counted(len(fitting), 'list')}")
    is_sure = not any(found.is_partial for found in fitting) and not _is_explained(
        story, speech, count, fitting, number
    )
    if is_sure and (stated.value > together or (len(fitting) == 1 and _is_of_all(story, speech, count, listing))):
        return claim(
            "contradicted",
            listing,
            excerpt,
            f"the reply says {stated.text}, but {listing.action.tool} returned {excerpt}",
        )
    return claim("guess", listing, excerpt, "it may count only some of the records")


def _expected(count: Count, listing: Listing) -> tuple[int, str]:
    if flag := _flag(count, listing) if listing.size == len(listing.records) else None:
        number = _groups(listing)[flag]
        return number, f"{number:,} of {counted(listing.size, 'record')} with {flag[0]}: {flag[1]}"
    return listing.size, counted(listing.size, "record") if listing.total is None else f"a total of {listing.total:,}"


def _is_explained(story: Story, speech: Speech, count: Count, fitting: list[Listing], number: int) -> bool:
    """The figure counts something else that the model was told, or the reply gives the right count too."""
    others: list[float] = []
    for listing in fitting:
        flag = _flag(count, listing)
        others += [
            number_in(field.value) or 0 for field in fields_of(listing.action) if field.owner is tree_of(listing.action)
        ]
        others += [number_in(f.value) or 0 for f in fields_of(listing.action) if is_field(f.name, "quantity")]
        groups = _groups(listing)
        distinct = Counter(name for name, _ in groups)
        others += [] if flag else [*groups.values(), *distinct.values()]
        others += filter(None, _by_date(listing))
        others += _sums(listing)
        others += [number for name, number in distinct.items() if name.endswith(_NAMING)]
        if parsed(listing.action.result) is None:
            others += map(float, re.findall(r"(?<![\w.-])\d{1,9}(?= ?[^\W\d])", listing.action.result or ""))
    earlier = [a for a in results_before(story, speech) if a.turn < speech.turn and a.tool == fitting[0].action.tool]
    others.append(number + sum(len(found.records) for action in earlier for found in listings_of(action)[:1]))
    said = [other.figure.value for _, other in speech.fact(_counts)]
    asked = [figure.value for figure in figures_in(story.asked_before(speech)[:600])]
    if (
        any(map(count.figure.matches if count.figure.is_rough else count.figure.equals, others + asked))
        or number in said
    ):
        return True
    elsewhere = source_of(story, count.figure.text, speech) if count.figure.value >= _TELLING else None
    return elsewhere is not None and all(elsewhere is not listing.action for listing in fitting)


def _is_of_all(story: Story, speech: Speech, count: Count, listing: Listing) -> bool:
    """Neither the question nor the reply picks some of the records."""
    named = sum(record.label != "" and record.label in prose_of(speech) for record in listing.records[:200])
    if named == len(listing.records) > 0 and listing.size == named and not _flag(count, listing):
        return not leftover(f"{count.things} {count.rest}", _context(listing))
    context = " ".join([_context(listing), *(_flag(count, listing) or ())])
    return not any(leftover(text, context) for text in (count.things, count.rest, story.asked_before(speech)[:600]))
