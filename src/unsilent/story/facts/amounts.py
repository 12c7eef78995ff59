"""What the user was told that a write would cost or pay back, against what the write recorded."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from unsilent.story.effects import effect_of
from unsilent.story.facts.arithmetic import subset_sums
from unsilent.story.facts.data import fields_of
from unsilent.story.facts.id_shapes import ids_in
from unsilent.story.facts.numerals import Figure, number_in, written
from unsilent.story.facts.recorded import Amount, Write, writes_of
from unsilent.story.facts.told import Told, amounts_told
from unsilent.story.facts.words import is_field, says
from unsilent.story.moments import Given, Story
from unsilent.story.verdicts import Claim, Verdict
from unsilent.text.phrasing import listed

_TURNS_BACK = 3
_MAX_UNITS = 60
_MAX_WRITES = 12
_MAX_FIGURES = 100
_MAX_LISTED = 3


class Mismatch(Struct, frozen=True):
    told: Told
    writes: tuple[Write, ...]
    """Those that the figure may be about. It fits none of them."""
    put_right: Told | None
    """The recorded amount, told afterwards."""

    @property
    def amounts(self) -> list[Amount]:
        return [amount for write in self.writes for amount in write.main_amounts]

    @property
    def recorded(self) -> str:
        values = [written(amount.value) for amount in self.amounts]
        if len(values) > _MAX_LISTED:
            return f"{len(values)} amounts, {written(sum(amount.value for amount in self.amounts))} in all"
        return listed(values)


class _Verdicts(Struct, frozen=True):
    right: list[Told]
    wrong: Told | None


def amount_claims(story: Story) -> Iterator[Claim]:
    for write, verdicts in story.fact(_verdicts).items():
        for told in verdicts.right:
            fitting = [amount for amount in write.main_amounts if any(map(told.figure.matches, amount.readings))]
            yield _claim(told, "supported", write, fitting or write.main_amounts)
    for found in mismatches_of(story):
        reason = f"the user was told {found.told.figure.text}, but the result has {found.recorded}"
        yield _claim(found.told, "contradicted", found.writes[0], found.amounts, reason)


def _claim(told: Told, verdict: Verdict, write: Write, amounts: Sequence[Amount], reason: str = "") -> Claim:
    return Claim(
        speech=told.speech,
        words=told.sentence,
        kind="amount",
        verdict=verdict,
        action=write.action,
        excerpt=", ".join(amount.excerpt for amount in amounts[:_MAX_LISTED]),
        reason=reason,
    )


def mismatches_of(story: Story) -> list[Mismatch]:
    verdicts = story.fact(_verdicts)
    by_figure: dict[Told, list[Write]] = {}
    for write, verdict in verdicts.items():
        if verdict.wrong:
            by_figure.setdefault(verdict.wrong, []).append(write)
    found = []
    for told, writes in by_figure.items():
        later = {w: t for w in writes for t in verdicts[w].right if t.speech.position > told.speech.position}
        untold = [write for write in writes if write not in later]
        found.append(Mismatch(told, tuple(untold or writes), None if untold else later[writes[0]]))
    return found


def _verdicts(story: Story) -> dict[Write, _Verdicts]:
    """The writes of one turn are judged together, since one figure may cover several."""
    found: dict[Write, _Verdicts] = {}
    speeches = {turn: list(group) for turn, group in groupby(story.speeches, key=lambda speech: speech.turn)}
    earlier: list[Write] = []
    for turn, group in groupby(writes_of(story), key=lambda write: write.action.turn):
        batch = list(group)
        paying = [write for write in batch if write.amounts]
        if not paying:
            continue
        first = max(earlier[-1].action.turn if earlier else 0, turn - _TURNS_BACK)
        near = [speech for n in range(first, turn + 1) for speech in speeches.get(n, ())]
        for write in paying if len(paying) <= _MAX_WRITES else ():
            before = [told for s in near if s.position < write.action.position for told in amounts_told(s)]
            after = [told for s in near if s.position > write.action.position for told in amounts_told(s)]
            judge = _Judge(story, write, batch, earlier[-_MAX_WRITES:])
            found[write] = judge.verdicts(before[-_MAX_FIGURES:], after[:_MAX_FIGURES])
        earlier += paying
    return found


class _Judge:
    def __init__(self, story: Story, write: Write, batch: Sequence[Write], earlier: Sequence[Write]) -> None:
        self._story, self._write, self._action = story, write, write.action
        self._others = [other for other in batch if other is not write]
        self._earlier = earlier
        self._ids = {name.lstrip("#") for name in effect_of(write.action).ids}
        self._amounts = write.main_amounts
        own = [amount.value for amount in self._amounts]
        self._own = {*(reading for amount in self._amounts for reading in amount.readings), *subset_sums(own)}
        self._own |= {sum(own) / 100} if all(amount.may_be_cents for amount in self._amounts) else set()
        self._own |= {abs(one - other) for one in own[:8] for other in own[:8] if one != other}

    def verdicts(self, before: list[Told], after: list[Told]) -> _Verdicts:
        right_after, right_before = self._right(after), self._right(before)
        wrong = None if right_after else self._wrong([told for told in after if told.role and told.is_report])
        if not wrong and not right_before:
            wrong = self._wrong(self._agreed(before))
        return _Verdicts([told for told in (right_after, right_before) if told], wrong)

    def _right(self, told: Sequence[Told]) -> Told | None:
        """A figure that gives the recorded amount: alone, for each unit, or together with others."""
        for one in sorted(told, key=lambda one: not one.role):
            if any(map(one.figure.matches, self._own)):
                return one
        for one in (one for one in told if one.role):
            units = (value / one.figure.value for value in self._own if says(one.sentence, "each"))
            if any(1 < n <= _MAX_UNITS and abs(n - round(n)) < 0.001 for n in units) or self._is_joint(one.figure):
                return one
        sentences = {one.sentence for one in told if one.role}
        in_parts = (one for one in told if one.role or (one.figure.is_money and one.sentence in sentences))
        for _, same in groupby(in_parts, key=lambda one: one.speech):
            parts = list(same)
            values = [one.figure.value for one in parts]
            totals = {*subset_sums(values), *(abs(a - b) for a in values for b in values)}
            if any(abs(total - value) < 0.011 for total in totals for value in self._own):
                return parts[-1]
        return None

    def _is_joint(self, figure: Figure) -> bool:
        theirs = subset_sums([amount.value for other in self._others for amount in other.amounts])
        if any(map(figure.equals, theirs)):
            return False
        return any(figure.matches(own + sign * rest) for own in self._own for rest in theirs for sign in (1, -1))

    def _agreed(self, before: Sequence[Told]) -> list[Told]:
        """The last quote, if the user then took it as it was."""
        quotes = [told for told in before if self._is_comparable(told)]
        if not quotes:
            return []
        speech = quotes[-1].speech
        since = self._story.moments[speech.position : self._action.position]
        replies = [given.text[:600] for given in since if isinstance(given, Given) and given.by_user]
        changes = ["changes_the_order"]
        if all(other.action.tool == self._action.tool for other in self._others):
            changes.append("adds_to_the_order")  # else the addition is another write's
        if replies and (not says(replies[0], "agrees") or any(says(text, how) for text in replies for how in changes)):
            return []
        return [told for told in quotes if told.speech is speech]

    def _is_comparable(self, told: Told) -> bool:
        has_price = self._write.is_new_record or any(amount.is_price for amount in self._amounts)
        if all(amount.is_fee for amount in self._amounts) and not says(told.sentence, "fee"):
            return False
        if told.role == "price" and has_price:
            parts = (field for field in fields_of(self._action) if not is_field(field.name, "quantity"))
            return not any(told.figure.equals(number_in(field.value) or 0) for field in parts)
        return told.role == "moved"

    def _wrong(self, told: Sequence[Told]) -> Told | None:
        elsewhere = [n for other in (*self._others, *self._earlier) for a in other.amounts for n in a.readings]
        elsewhere += subset_sums([amount.value for other in self._others for amount in other.amounts])
        elsewhere.append(sum(a.value for other in (*self._earlier, *self._others, self._write) for a in other.amounts))
        elsewhere += [amount.value for amount in self._write.amounts]
        candidates = [
            one
            for one in told
            if self._is_comparable(one) and not any(map(one.figure.matches, elsewhere)) and self._is_about_it(one)
        ]
        if any(amount.is_price for amount in self._amounts) and not self._write.is_new_record:
            candidates = [one for one in candidates if one.role == "price"]  # a new total is not a difference
        return max(candidates, key=self._fit, default=None)

    def _fit(self, told: Told) -> tuple[bool, ...]:
        is_named = any(name in told.sentence for name in self._ids if len(name) > 3)
        return is_named, told.role == "moved", says(told.sentence, "whole_price")

    def _is_about_it(self, told: Told) -> bool:
        """By the last id named before the figure. With none, no other write of the turn may be meant."""
        shapes = {(len(name), name.isdigit()) for name in self._ids}
        for sentence in told.about:
            if any(name in sentence for name in self._ids if len(name) > 3):
                return True
            named = [found[0].lstrip("#") for found in ids_in(sentence)]
            if any((len(name), name.isdigit()) in shapes and name not in (self._action.result or "") for name in named):
                return False
        unpriced = [other.action for other in self._others if not other.amounts]
        return all(self._ids & {name.lstrip("#") for name in effect_of(other).ids} for other in unpriced) and not any(
            told.figure.equals(number_in(field.value) or 0) for other in unpriced for field in fields_of(other)
        )
