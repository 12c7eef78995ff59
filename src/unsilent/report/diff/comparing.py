"""Two runs, aligned."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Literal

from msgspec import Struct

from unsilent.model import Finding
from unsilent.report.diff.fields import Change, aligned, changes, shared_start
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
    a: Item | None
    b: Item | None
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
    theirs = _in_the_order_of(ours, theirs)
    pairs = list(_paired(ours, theirs))
    calls = ([one for one in side if one.item.kind == "call"] for side in (ours, theirs))
    return Comparison(
        a=_side(a, b),
        b=_side(b, a),
        first_difference=_first_difference(pairs),
        first_difference_in_calls=_first_difference(list(_paired(*calls))),
        rows=[Row(_item(one), _item(other), _aspect(one, other)) for one, other in pairs],
    )


def _item(compared: Compared | None) -> Item | None:
    return compared.item if compared else None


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


def _paired(ours: Sequence[Compared], theirs: Sequence[Compared]) -> Iterator[_Pair]:
    """After the shared start, calls that ask the same go together; between them, those of one tool, then the rest."""
    i = j = shared_start([item.key for item in ours], [item.key for item in theirs])
    yield from zip(ours[:i], theirs[:j], strict=True)
    a, b = ([n for n in range(i, len(side)) if side[n].item.kind == "call"] for side in (ours, theirs))
    for m, n in aligned([ours[n].key for n in a], [theirs[n].key for n in b], only_changes=False):
        if m is not None and n is not None and ours[a[m]].key == theirs[b[n]].key:
            yield from _by_name(ours[i : a[m]], theirs[j : b[n]])
            yield ours[a[m]], theirs[b[n]]
            i, j = a[m] + 1, b[n] + 1
    yield from _by_name(ours[i:], theirs[j:])


def _by_name(a: Sequence[Compared], b: Sequence[Compared]) -> Iterator[_Pair]:
    ours, theirs = ([f"{one.item.kind} {one.item.tool}" for one in side] for side in (a, b))
    for i, j in aligned(ours, theirs, only_changes=False):
        yield None if i is None else a[i], None if j is None else b[j]


def _aspect(a: Compared | None, b: Compared | None) -> Aspect | None:
    kinds = {side.item.kind for side in (a, b) if side}
    is_alike = a and b and (a.item.kind, a.item.tool) == (b.item.kind, b.item.tool)
    if a and b and is_alike and as_key(a.content) == as_key(b.content):
        return None if as_key(a.result) == as_key(b.result) and a.item.status == b.item.status else "result"
    if "call" in kinds:
        return "arguments" if is_alike else "tool choice"
    return "answer" if kinds == {"answer"} else "prompt"


def _first_difference(pairs: Sequence[_Pair]) -> Difference | None:
    """Against a call that only one run made stands what the other did instead."""
    for at, (a, b) in enumerate(pairs):
        if aspect := _aspect(a, b):
            if aspect == "tool choice":
                a, b = (next(filter(None, side), None) for side in zip(*pairs[at:], strict=True))
            return _difference(a, b, _aspect(a, b) or aspect)
    return None


def _difference(a: Compared | None, b: Compared | None, aspect: Aspect) -> Difference:
    found: Iterator[Change] = iter(())
    if a and b and aspect != "tool choice":
        one, other = (a.result, b.result) if aspect == "result" else (a.content, b.content)
        if aspect == "result" and isinstance(one, str) != isinstance(other, str):  # such as JSON, and JSON that was cut
            one, other = a.raw_result, b.raw_result
        found = changes(one, other)
    return Difference(_item(a), _item(b), aspect, list(islice(found, _CHANGES)), sum(1 for _ in found))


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
