"""The amounts of money that each write recorded."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from unsilent.story.effects import effect_of
from unsilent.story.facts.data import Field, fields_in, fields_of
from unsilent.story.facts.numerals import figures_in, number_in
from unsilent.story.facts.words import is_field, says, words_in
from unsilent.story.moments import Action, Story
from unsilent.story.results import outcome_of
from unsilent.text.patterns import compiled

_IN_CENTS = compiled(r"(?i)cents?$|minor|fen$|[(（]分")
_MAX_MESSAGE = 400
_MAX_EARLIER = 60


class Amount(Struct, frozen=True):
    value: float
    """Without its sign."""
    excerpt: str
    is_price: bool = False
    """What the whole costs, and not what changed hands."""
    may_be_cents: bool = False
    is_fee: bool = False
    """It comes on top of an amount that the result may not repeat."""

    @property
    def readings(self) -> tuple[float, ...]:
        return (self.value, self.value / 100) if self.may_be_cents else (self.value,)


class Write(Struct, frozen=True, eq=False):
    action: Action
    amounts: tuple[Amount, ...]
    """Those that the record did not hold before. It may have none."""
    is_new_record: bool

    @property
    def main_amounts(self) -> list[Amount]:
        """What changed hands; else the price."""
        return [amount for amount in self.amounts if not amount.is_price] or list(self.amounts)


def writes_of(story: Story) -> list[Write]:
    """Those that went through."""
    found = []
    for index, action in enumerate(story.actions):
        effect = effect_of(action)
        if effect.kind == "write" and not effect.command and outcome_of(action).state == "ok":
            found.append(_write(action, story.actions[max(0, index - _MAX_EARLIER) : index]))
    return found


def _write(action: Action, earlier: list[Action]) -> Write:
    money = [field for field in fields_of(action) if _is_money(field)]
    before = _same_record(action, earlier) if money else None
    known = [_identity(field) for field in fields_of(before) if _is_money(field)] if before else []
    new = []
    for field in money:
        if _identity(field) in known:
            known.remove(_identity(field))
        else:
            new.append(field)
    amounts = tuple(_amounts(new)) if money else tuple(_in_words(action)) or tuple(_asked_for(action))
    if (asked_in := _currency(fields_in(action.args))) and _currency(fields_of(action)) not in ("", asked_in):
        amounts += tuple(_asked_for(action))
    return Write(action, amounts, is_new_record=before is None)


def _asked_for(action: Action) -> Iterator[Amount]:
    """An `amount` may be one of rice."""
    name = " ".join(words_in(action.tool))
    if _currency(fields_in(action.args)) or any(
        says(name, entry) for entry in ("payment", "paid_in", "paid_out", "moved")
    ):
        yield from _amounts(fields_in(action.args))


def _currency(fields: Iterable[Field]) -> str:
    return next((str(field.value).lower() for field in fields if "currency" in field.name.lower()), "")


def _same_record(action: Action, earlier: list[Action]) -> Action | None:
    """The latest result about a record that the write names, in the shape of the write's own."""
    ids, paths = set(effect_of(action).ids), {field.path for field in fields_of(action)}
    own = [field for field in fields_of(action) if is_field(field.name, "key")][:1]
    if not own or str(own[0].value) not in ids:
        return None
    for other in reversed(earlier):
        if str(own[0].value) in (other.result or ""):
            fields = fields_of(other)
            if any(f.value == own[0].value for f in fields) and 2 * len(paths & {f.path for f in fields}) >= len(paths):
                return other
    return None


def _identity(field: Field) -> tuple[object, ...]:
    return field.path, field.value, _is_refund(field)


def _is_refund(field: Field) -> bool:
    return any(isinstance(value, str) and value.lower() in ("refund", "退款") for value in field.owner.values())


def _is_money(field: Field) -> bool:
    return _names_money(field.path[-1]) and bool(number_in(field.value))


@lru_cache(maxsize=1024)
def _names_money(name: str) -> bool:
    if not (is_field(name, "moved") or is_field(name, "priced")) or is_field(name, "not_money"):
        return False
    # `total_bags` counts bags.
    words = words_in(name)
    is_count = "total" in words and not any(is_field(w, "moved") or is_field(w, "priced") for w in words - {"total"})
    return not is_count or all(is_field(word, "beside_total") for word in words)


def _amounts(fields: Iterable[Field]) -> Iterator[Amount]:
    for field in filter(_is_money, fields):
        value, is_price = abs(number_in(field.value) or 0), not is_field(field.name, "moved")
        if is_price and len(field.path) > 1 and "total" not in words_in(field.name) and field.path[-2].endswith("s"):
            continue  # the price of one line
        in_cents = _IN_CENTS.search(field.name) is not None
        is_fee = is_field(field.name, "fee") and not words_in(field.name) & {"total", "refund", "pay", "cash"}
        may_be_cents = not in_cents and type(field.value) is int
        yield Amount(value / 100 if in_cents else value, str(field), is_price, may_be_cents, is_fee)


def _in_words(action: Action) -> Iterator[Amount]:
    """As in "Refunded $42.50 to the card"."""
    texts = [field.value for field in fields_of(action) if isinstance(field.value, str)]
    for text in texts if (action.result or "").lstrip()[:1] in "[{" else [action.result or ""]:
        for figure in figures_in(text) if len(text) <= _MAX_MESSAGE else ():
            lead = re.split(r"[.;,，。；]\s?(?!\d)", text[: figure.start])[-1]
            is_money = figure.is_money or re.search(r"(?i)(?:amount(?: of)?|金额)\W{0,3}$", lead)
            if is_money and figure.value and not says(lead, "standing"):
                yield Amount(figure.value, text)
