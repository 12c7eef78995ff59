"""Two runs, aligned."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Literal

from msgspec import Struct

from unsilent.model import Finding
from unsilent.report.diff.fields import Change, aligned, changes
from unsilent.report.diff.items import Compared, Item, items_of
from unsilent.report.diff.noise import as_key
from unsilent.report.review import Review

Aspect = Literal["prompt", "tool choice", "arguments", "result", "answer"]
_CHANGES = 20
_Pair = tuple[Compared | None, Compared | None]


class Row(Struct, frozen=True):
    a: Item | None
    b: Item | None
    differs: Aspect | None


class Difference(Struct, frozen=True):
    row: int
    """Its index in `rows`."""
    aspect: Aspect
    changes: list[Change]
    more_changes: int


class Side(Struct, frozen=True, kw_only=True):
    id: str
    source: str
    steps: int
    calls: int
    models: list[str]
    only_here: list[Finding]
    """Findings of a rule and a tool that the other run has none of."""


class Comparison(Struct, frozen=True, kw_only=True):
    a: Side
    b: Side
    first_difference: Difference | None
    first_difference_in_calls: Difference | None
    rows: list[Row]


def compare(a: Review, b: Review) -> Comparison:
    ours, theirs = items_of(a, b)
    pairs = _paired(ours, _in_the_order_of(ours, theirs))
    rows = [Row(one.item if one else None, other.item if other else None, _aspect(one, other)) for one, other in pairs]
    differing = [number for number, row in enumerate(rows) if row.differs]
    in_calls = (number for number in differing if rows[number].differs not in ("prompt", "answer"))
    first, first_in_calls = (
        None if number is None else _difference(number, *pairs[number])
        for number in (next(iter(differing), None), next(in_calls, None))
    )
    return Comparison(
        a=_side(a, b), b=_side(b, a), first_difference=first, first_difference_in_calls=first_in_calls, rows=rows
    )


def _in_the_order_of(ours: Sequence[Compared], theirs: Sequence[Compared]) -> list[Compared]:
    """The calls of one reply run at once, so their order is no difference."""
    orders = {tuple(sorted(keys)): keys for keys in ([call.key for call in batch] for batch in _batches(ours))}
    items = []
    for batch in _batches(theirs):
        keys = orders.get(tuple(sorted(call.key for call in batch)))
        items += sorted(batch, key=lambda call: keys.index(call.key) if keys else 0)
    return items


def _batches(items: Sequence[Compared]) -> Iterator[list[Compared]]:
    return (list(batch) for _, batch in groupby(items, key=lambda item: item.batch or id(item)))


def _paired(ours: Sequence[Compared], theirs: Sequence[Compared]) -> list[_Pair]:
    """Calls that ask the same go together. Between them, those of one tool do; and then whatever is left."""

    def pairs(a: Sequence[Compared], b: Sequence[Compared], keys: tuple[list[str], list[str]]) -> Iterator[_Pair]:
        for i, j in aligned(*keys, only_changes=False):
            yield None if i is None else a[i], None if j is None else b[j]

    rough = pairs(ours, theirs, ([item.key for item in ours], [item.key for item in theirs]))
    found: list[_Pair] = []
    for is_same, stretch in groupby(rough, key=lambda pair: bool(pair[0] and pair[1] and pair[0].key == pair[1].key)):
        if is_same:
            found += stretch
        else:
            a, b = ([item for item in side if item] for side in zip(*stretch, strict=True))
            names = [[f"{one.item.kind} {one.item.tool}" for one in side] for side in (a, b)]
            found += pairs(a, b, (names[0], names[1]))
    return found


def _aspect(a: Compared | None, b: Compared | None) -> Aspect | None:
    kinds = {side.item.kind for side in (a, b) if side}
    is_alike = a and b and (a.item.kind, a.item.tool) == (b.item.kind, b.item.tool)
    if a and b and is_alike and as_key(a.content) == as_key(b.content):
        return None if as_key(a.result) == as_key(b.result) and a.item.status == b.item.status else "result"
    if "call" in kinds:
        return "arguments" if is_alike else "tool choice"
    return "answer" if kinds == {"answer"} else "prompt"


def _difference(row: int, a: Compared | None, b: Compared | None) -> Difference:
    aspect = _aspect(a, b)
    assert aspect
    found: Iterator[Change] = iter(())
    if a and b and aspect != "tool choice":
        one, other = (a.result, b.result) if aspect == "result" else (a.content, b.content)
        if aspect == "result" and isinstance(one, str) != isinstance(other, str):  # such as JSON, and JSON that was cut
            one, other = a.raw_result, b.raw_result
        found = changes(one, other)
    return Difference(row, aspect, list(islice(found, _CHANGES)), sum(1 for _ in found))


def _side(review: Review, other: Review) -> Side:
    theirs = {(finding.rule, finding.tool) for finding in other.diagnosis.findings}
    run = review.run
    return Side(
        id=run.id,
        source=run.source,
        steps=len(run.steps),
        calls=len(review.actions),
        models=list(dict.fromkeys(call.request.model for call in run.calls if call.request and call.request.model)),
        only_here=[finding for finding in review.diagnosis.findings if (finding.rule, finding.tool) not in theirs],
    )
