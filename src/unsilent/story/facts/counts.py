"""How many the model said that there are, against the records that it was shown."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from unsilent.ledger.paging import paging_of
from unsilent.ledger.split import Collection, Record
from unsilent.ledger.split.trees import record_of
from unsilent.story.facts.counting import Count, counts_in, leftover, terms_in
from unsilent.story.facts.data import collections_of, fields_of, results_before, tree_of
from unsilent.story.facts.numerals import figures_in, number_in
from unsilent.story.facts.provenance import source_of
from unsilent.story.facts.words import is_field, mentions, word_set, words_in
from unsilent.story.moments import Action, Given, Speech, Story
from unsilent.story.statements import prose_of, sentences_of
from unsilent.story.verdicts import Claim, Verdict
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import counted

_TRUE = ("true", "yes", "是")
_WRAPPERS = frozenset(
    {"", "data", "result", "item", "record", "row", "list", "value", "hit", "content", "entry", "variant"}
)
_TELLING = 13
"""A smaller number stands in any text by chance."""
_ADVICE = frozenset({"option", "choice"})
_TOTAL = re.compile(r"(?i)total|count|总数|数量|条数")


class _Listing(Struct, frozen=True, eq=False):
    action: Action
    name: str
    records: Sequence[Record]
    total: int | None = None
    """As the result states it."""
    is_partial: bool = False

    @property
    def size(self) -> int:
        return len(self.records) if self.total is None else self.total

    @property
    def title(self) -> str:
        return f"{self.name} {self.action.tool}" if words_in(self.name) <= _WRAPPERS or self.total else self.name


def count_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    results = [action for action in results_before(story, speech) if action.turn == speech.turn]
    for sentence in sentences_of(speech) if results else ():
        for count in counts_in(sentence):
            every = [listing for action in results for listing in action.fact(_listings)]
            named = [listing for listing in every if _is_named(count, listing, is_alone=len(every) == 1)]
            if fitting := [listing for listing in named if _flag(count, listing)] or (
                [] if count.is_of_some else named
            ):
                yield _judged(story, speech, sentence, count, fitting)


def _listings(action: Action) -> list[_Listing]:
    found = []
    for collection in collections_of(action):
        if not collection.is_prose or collection.shape in ("json", "list"):
            paging = paging_of(action.result or "", collection)
            is_partial = collection.unfinished or bool(paging.more and paging.total is None)
            total = paging.total
            if total is None and (beside := _total_beside(collection)):
                has_money = any(is_field(name, "moved") or is_field(name, "priced") for name in collection.fields)
                total, is_partial = None if has_money else beside, is_partial or has_money
            found.append(_Listing(action, collection.name, collection.records, total, is_partial))
    tree: Any = tree_of(action)
    for name, value in tree.items() if isinstance(tree, dict) else ():
        if isinstance(value, list) and len(value) in (1, 2) and all(name != other.name for other in found):
            has_total = any(_TOTAL.search(field.name) for field in fields_of(action) if len(field.path) == 1)
            found.append(_Listing(action, name, [*map(record_of, value)], is_partial=has_total))
    totals = [f for f in fields_of(action) if _TOTAL.search(f.name) and type(f.value) is int] if not found else []
    if len(totals) == 1 and not is_field(totals[0].name, "moved") and len(fields_of(action)) <= 4:
        found.append(_Listing(action, totals[0].name, (), totals[0].value))
    return found


def _total_beside(collection: Collection) -> int | None:
    """A bare `total` above the number of records: of more records, or of their amounts."""
    stated = (value for name, value in collection.envelope.items() if name in ("total", "count", "总数"))
    return next((value for value in stated if type(value) is int and value > len(collection.records)), None)


def _is_named(count: Count, listing: _Listing, *, is_alone: bool) -> bool:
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
    return noun <= generic and bool(is_tied) and (is_alone or words_in(listing.name) <= _WRAPPERS | generic)


def _context(listing: _Listing) -> str:
    """Words that describe the whole listing."""
    outer = [
        str(field.value)[:60] for field in fields_of(listing.action)[:50] if field.owner is tree_of(listing.action)
    ]
    return " ".join([listing.name, listing.action.tool, listing.action.arguments[:500], *outer])


def _groups(listing: _Listing) -> Counter[tuple[str, str]]:
    return Counter(cell for record in listing.records for cell in set(zip(record.names, record.values, strict=True)))


def _flag(count: Count, listing: _Listing) -> tuple[str, str] | None:
    """The field and value by which the sentence picks records: "available" is `available: true`."""
    text = f"{count.things} {count.rest}"
    for name, value in _groups(listing):
        is_true = value.lower() in _TRUE and mentions(text, name.rpartition(".")[2])
        if is_true or (is_field(name, "state") and len(value) > 1 and mentions(text, value)):
            return name, value
    return None


def _judged(story: Story, speech: Speech, sentence: str, count: Count, fitting: list[_Listing]) -> Claim:
    def claim(verdict: Verdict, listing: _Listing, excerpt: str, reason: str = "") -> Claim:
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


def _expected(count: Count, listing: _Listing) -> tuple[int, str]:
    if flag := _flag(count, listing) if listing.size == len(listing.records) else None:
        number = _groups(listing)[flag]
        return number, f"{number:,} of {counted(listing.size, 'record')} with {flag[0]}: {flag[1]}"
    return listing.size, counted(listing.size, "record") if listing.total is None else f"a total of {listing.total:,}"


def _is_explained(story: Story, speech: Speech, count: Count, fitting: list[_Listing], number: int) -> bool:
    """The figure counts something else that the model was told, or the reply gives the right count too."""
    others: list[float] = []
    for listing in fitting:
        flag = _flag(count, listing)
        others += [
            number_in(field.value) or 0 for field in fields_of(listing.action) if field.owner is tree_of(listing.action)
        ]
        others += [number_in(f.value) or 0 for f in fields_of(listing.action) if is_field(f.name, "quantity")]
        others += [] if flag else [*_groups(listing).values(), *Counter(name for name, _ in _groups(listing)).values()]
        for name in {name for record in listing.records[:1] for name in record.names if is_field(name, "quantity")}:
            cells = (
                (key, value)
                for record in listing.records
                for key, value in zip(record.names, record.values, strict=True)
            )
            others.append(sum(number_in(value) or 0 for key, value in cells if key == name))
        if parsed(listing.action.result) is None:
            others += map(float, re.findall(r"(?<![\w.-])\d{1,9}(?= ?[^\W\d])", listing.action.result or ""))
    earlier = [a for a in results_before(story, speech) if a.turn < speech.turn and a.tool == fitting[0].action.tool]
    others.append(number + sum(len(found.records) for action in earlier for found in action.fact(_listings)[:1]))
    said = [other.figure.value for sentence in sentences_of(speech) for other in counts_in(sentence)]
    asked = [figure.value for figure in figures_in(_question(story, speech)[:600])]
    if (
        any(map(count.figure.matches if count.figure.is_rough else count.figure.equals, others + asked))
        or number in said
    ):
        return True
    elsewhere = source_of(story, count.figure.text, speech) if count.figure.value >= _TELLING else None
    return elsewhere is not None and all(elsewhere is not listing.action for listing in fitting)


def _is_of_all(story: Story, speech: Speech, count: Count, listing: _Listing) -> bool:
    """Neither the question nor the reply picks some of the records."""
    named = sum(record.label != "" and record.label in prose_of(speech) for record in listing.records[:200])
    if named == len(listing.records) > 0 and listing.size == named and not _flag(count, listing):
        return not leftover(f"{count.things} {count.rest}", _context(listing))
    context = " ".join([_context(listing), *(_flag(count, listing) or ())])
    return not any(leftover(text, context) for text in (count.things, count.rest, _question(story, speech)[:600]))


def _question(story: Story, speech: Speech) -> str:
    return story.fact(_questions).get(speech.turn, "")


def _questions(story: Story) -> dict[int, str]:
    return {moment.turn: moment.text for moment in story.moments if isinstance(moment, Given) and moment.by_user}
