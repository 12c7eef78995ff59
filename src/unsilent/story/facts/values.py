"""A value that the model gave for a record, against that record's field: it may come from the wrong one of either."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from unsilent.story.effects import effect_of
from unsilent.story.facts.arithmetic import subset_sums
from unsilent.story.facts.data import Field, fields_of, results_before
from unsilent.story.facts.numerals import Figure, figures_in, number_in
from unsilent.story.facts.subjects import Subject, subjects_of
from unsilent.story.facts.words import is_field, mentions, says, words_in
from unsilent.story.moments import Action, Speech, Story
from unsilent.story.statements import sentences_of, statements_in
from unsilent.story.verdicts import Claim, Verdict
from unsilent.story.wording import phrases
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved

_BREAK = compiled(r"[;；，,(（)）|]|\b(?:and|but|with|while)\b")
_PLAIN = "the a an your its is are was of for at now current currently class it has"
_STATE = compiled(
    r"\b(?:is|has been|was|has|status:?)(?: already| currently| now)? ([a-z ]{3,30})\W*$"
    r"|((?:状态[是为：]|已经?|正在?)[\u3400-\u9fff]{1,8})\W*$"
)
_UNIT = compiled(r"[a-z ]{0,20} in [a-z]+\W*$| [a-z]+\W*$")
"""As in "14 lamps in stock" and "3 restarts"."""
_DERIVED = sieved(
    r"(?i)\b(?:total|difference|additional|extra|new|original|old|was|from|save|after|would|plus|average|combined|remaining)\b"
    r"|[+=×→]|->|差|合计|总|共|平均|原|之后|[后再]"
)


def value_claims(story: Story, speech: Speech) -> Iterator[Claim]:
    if not (results := results_before(story, speech)):
        return
    sentences = list(subjects_of(story, speech))
    for sentence, subjects in sentences:
        if subjects:
            yield from _numbers(speech, sentence, subjects)
            yield from _state(story, speech, sentence, subjects[0].name, subjects)
    if not sentences and len(results) == 1 and results[0].turn == speech.turn:
        for sentence in sentences_of(speech):
            yield from _about_the_only_record(speech, sentence, results[0])


def _numbers(speech: Speech, sentence: str, subjects: list[Subject]) -> Iterator[Claim]:
    name, labelled = subjects[0].name, list(_labelled(sentence, subjects[0].name))
    numeric = [(subject, field) for subject in subjects for field in subject.numbers] if labelled else []
    kinds = {field.path: field for _, field in numeric}
    for figure, label in labelled:
        paths = {path for path, field in kinds.items() if _is_meant(field, label, figure, [*kinds.values()])}
        meant = _most_exact([pair for pair in numeric if pair[1].path in paths], label)
        if right := next((pair for pair in meant if figure.matches(number_in(pair[1].value) or 0)), None):
            yield _claim(speech, sentence, right[0].action, f"{name}, {_titled(right[1])}")
        elif meant and (mistaken := _taken_from(figure, label, meant, numeric)):
            excerpt = f"{name}, {_titled(meant[0][1])}"
            reason = f"the result has {excerpt}; {figure.text} is {mistaken}"
            yield _claim(speech, sentence, meant[0][0].action, excerpt, reason)


def _labelled(sentence: str, name: str = "") -> Iterator[tuple[Figure, str]]:
    """Each figure that is stated as it stands, with the words that lead to it."""
    start = 0
    for figure in figures_in(sentence):
        lead, start = sentence[start : figure.start], figure.end if figure.is_money else start
        is_in_name = name and 0 <= figure.start - sentence.find(name) < len(name) and name in sentence
        if is_in_name or not (figure.is_money or figure.text[0].isdigit()) or figure.is_rough:
            continue
        label = _BREAK.split(lead.replace(name, " ") if name else lead)[-1]
        trail = _BREAK.split(sentence[figure.end : figure.end + 40].replace(name or "\0", " "))
        if _DERIVED.search(f"{label} {trail[0]}") or says(label[-14:], "bound"):
            continue
        if all(found.mode == "asserted" for found in statements_in(sentence) if figure.text in found.text):
            unit = None if figure.is_money else _UNIT.match(trail[0])
            yield figure, f"{label} {unit[0]}" if unit else label


def _title(field: Field) -> str:
    """`prices.economy` is known by both words."""
    return " ".join(field.path[-2:])


def _titled(field: Field) -> str:
    is_grouped = len(field.path) > 1 and is_field(field.path[-2].removesuffix("s"), "priced")
    return f"{field.path[-2]}.{field}" if is_grouped else str(field)


def _is_price(field: Field) -> bool:
    return _names_a_price(_title(field))


@lru_cache(maxsize=1024)
def _names_a_price(title: str) -> bool:
    return any(is_field(word, "priced") for word in words_in(title))


def _is_meant(field: Field, label: str, figure: Figure, beside: Sequence[Field]) -> bool:
    if is_field(field.name, "key") or (
        figure.is_money and any(is_field(word, "quantity") for word in words_in(_title(field)) - {"total"})
    ):
        return False
    if mentions(label[-30:], field.name):
        return figure.is_money or not _is_price(field) or figure.step < 1
    # A bare amount is the record's price, if the label names nothing else.
    if not (figure.is_money and _is_price(field)):
        return False
    rest = words_in(phrases("facts", "costs").sub(" ", label)) - words_in(_PLAIN)
    is_bare = all(is_field(word, "priced") for word in rest)
    return is_bare and not any(mentions(label, other.name) for other in beside if not _is_price(other))


def _most_exact(meant: list[tuple[Any, Field]], label: str) -> list[tuple[Any, Field]]:
    """ "Basic economy" names `basic_economy` rather than `economy`."""
    named = {words_in(field.name) for _, field in meant if mentions(label, field.name)}
    return [pair for pair in meant if not any(words_in(pair[1].name) < other for other in named)]


def _taken_from(
    figure: Figure, label: str, meant: list[tuple[Subject, Field]], numeric: list[tuple[Subject, Field]]
) -> str:
    values = [number_in(field.value) or 0 for _, field in meant]
    if any(figure.equals(value * times) for value in values for times in (0.01, *range(2, 10))):
        return ""
    if any(map(figure.equals, subset_sums(values))):
        return ""
    record, field = meant[0]
    if any(
        says(label, entry) and not says(_title(field).replace("_", " "), entry)
        for entry in ("paid_in", "paid_out", "moved")
    ):
        return ""  # a refund's amount is not the order's
    for subject, other in numeric:
        if figure.equals(number_in(other.value) or 0):
            is_named = subject is record and mentions(label, field.name) and not mentions(label, other.name)
            return (
                f"its {other.name}" if is_named and len({f.name for _, f in meant}) == 1 and figure.value >= 10 else ""
            )
    for other in fields_of(record.action):
        if (
            other.name == field.name
            and len(other.path) == len(field.path)
            and figure.equals(number_in(other.value) or 0)
        ):
            return f"that of {record.owner_of(other)}"
    return ""


def _about_the_only_record(speech: Speech, sentence: str, action: Action) -> Iterator[Claim]:
    for figure, label in _labelled(sentence):
        fields = [field for field in fields_of(action)[:40] if number_in(field.value) is not None]
        meant = _most_exact([(None, field) for field in fields if mentions(label[-30:], field.name)], label)
        if len(meant) == 1 and len({field.name for field in fields}) == len(fields):
            field = meant[0][1]
            other = next((f for f in fields if figure.equals(number_in(f.value) or 0)), None)
            if figure.matches(number_in(field.value) or 0):
                yield _claim(speech, sentence, action, str(field))
            elif other and figure.value >= 10 and not words_in(other.name) & words_in(sentence):
                yield _claim(
                    speech, sentence, action, str(field), f"the result has {field}; {figure.text} is its {other.name}"
                )


def _state(story: Story, speech: Speech, sentence: str, name: str, records: list[Subject]) -> Iterator[Claim]:
    """As in "A-17 has shipped", where that is the status of the record beside it."""
    record, owner = records[0], records[0].key.owner
    key = next((key for key, value in owner.items() if isinstance(value, str) and is_field(str(key), "state")), None)
    if key is None or name not in sentence or len({id(r.key.owner) for r in records if r.action is record.action}) > 1:
        return
    excerpt = f"{name}, {key}: {owner[key]}"
    if owner[key].isupper() and len(owner[key]) == 2:
        return  # the state of an address
    if mentions(sentence, owner[key]):
        yield _claim(speech, sentence, record.action, excerpt)
        return
    if record.action.turn != speech.turn or not (told := _told_state(sentence, name)):
        return
    since = story.moments[record.action.position + 1 : speech.position]
    if any(isinstance(moment, Action) and effect_of(moment).kind != "read" for moment in since):
        return
    theirs = (f for f in fields_of(record.action) if f.name == key and isinstance(f.value, str) and len(f.value) > 1)
    if other := next((field for field in theirs if _is_just(told, field.value)), None):
        reason = f"the result has {excerpt}; {other.value} is that of {record.owner_of(other)}"
        yield _claim(speech, sentence, record.action, excerpt, reason)


def _told_state(sentence: str, name: str) -> str:
    clause = next((found for found in statements_in(sentence) if name in found.text), None)
    told = _STATE.search(clause.text) if clause and clause.mode == "asserted" else None
    return told[1] or told[2] if told else ""


def _is_just(told: str, state: str) -> bool:
    return mentions(told, state) and not (told.isascii() and words_in(told) - words_in(state))


def _claim(speech: Speech, sentence: str, action: Action, excerpt: str, reason: str = "") -> Claim:
    verdict: Verdict = "contradicted" if reason else "supported"
    return Claim(
        speech=speech, words=sentence, kind="value", verdict=verdict, action=action, excerpt=excerpt, reason=reason
    )
