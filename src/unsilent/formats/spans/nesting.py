"""Layers of instrumentation record one call several times. Each call should be one step."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from unsilent.formats.spans.gaps import Part
from unsilent.model import Reply, Step, Usage

_Tree = dict[str, Step]


def without_duplicates(steps: list[Step]) -> list[Step]:
    """`steps` are in order of start. The children of a step that goes are given to its parent."""
    tree = {step.id: step for step in steps}
    _break_cycles(tree)
    inside: dict[Step, list[Step]] = {}
    for step in steps:
        if step.kind != "span" and (outer := _enclosing(step, tree)):
            inside.setdefault(outer, []).append(step)
    gone: set[Step] = set()
    # Outermost first, so that what is inherited passes all the way down.
    for outer in sorted(inside, key=lambda step: sum(1 for _ in _ancestors(step, tree))):
        if outer.kind == "model":
            for inner in inside[outer]:
                _inherit_settings(inner, outer)
        if len(inside[outer]) == 1 and _is_same_call(inside[outer][0], outer):
            _inherit_content(inside[outer][0], outer)
            gone.add(outer)
        elif outer.kind == "model" or (outer.kind == "embedding" and all(s.documents for s in inside[outer])):
            gone.add(outer)
    for inner, outer in _recorded_twice([step for step in steps if step not in gone]):
        _inherit_settings(inner, outer)
        _inherit_content(inner, outer)
        gone.add(outer)
    kept = [step for step in steps if step not in gone]
    for step in kept:
        while step.parent in tree and tree[step.parent] in gone:
            step.parent = tree[step.parent].parent
    return kept


def _break_cycles(tree: _Tree) -> None:
    reached_from: dict[str, str] = {}
    for start in tree:
        step: Step | None = tree[start]
        while step and step.id not in reached_from:
            reached_from[step.id] = start
            if reached_from.get(step.parent or "") == start:
                step.parent = None
            step = tree.get(step.parent or "")


def _ancestors(step: Step, tree: _Tree) -> Iterator[Step]:
    while step.parent in tree:
        step = tree[step.parent]
        yield step


def _enclosing(step: Step, tree: _Tree) -> Step | None:
    """The nearest ancestor of the same kind, with only plain spans between: a model call inside a tool is another."""
    nearest = next((ancestor for ancestor in _ancestors(step, tree) if ancestor.kind != "span"), None)
    return nearest if nearest and nearest.kind == step.kind else None


def _is_same_call(inner: Step, outer: Step) -> bool:
    if inner.kind == "model":
        return True
    if inner.kind == "tool":
        if inner.call_id and outer.call_id:
            return inner.call_id == outer.call_id
        agree = None in (inner.output, outer.output) or inner.output == outer.output or inner.input == outer.input
        return agree and inner.name == outer.name
    texts = [[document.text for document in step.documents] for step in (inner, outer)]
    # A retriever that filters another's results has an output of its own, even an empty one.
    return texts[0] == texts[1] or not texts[0] or not outer.output_path or bool(inner.gaps or outer.gaps)


def _recorded_twice(steps: list[Step]) -> Iterator[tuple[Step, Step]]:
    """A framework's callbacks and a client's instrumentation often do not know of each other, and so do not nest."""
    alike: dict[tuple[int, int], list[Step]] = {}
    for step in steps:
        usage = step.reply.usage if step.reply and step.kind == "model" else Usage()
        if usage.input and usage.output and step.started and step.ended:
            alike.setdefault((usage.input, usage.output), []).append(step)
    for calls in alike.values():
        for outer, inner in pairwise(calls):
            if inner.library != outer.library and (inner.ended or 0) <= (outer.ended or 0):
                yield inner, outer


def _inherit_settings(inner: Step, outer: Step) -> None:
    if inner.request and outer.request:
        mine, theirs = inner.request, outer.request
        inner.request = replace(
            mine,
            model=mine.model or theirs.model,
            tools=mine.tools or theirs.tools,
            output_cap=mine.output_cap or theirs.output_cap,
            window=mine.window or theirs.window,
            params={**theirs.params, **mine.params},
        )
        inner.name = inner.request.model or inner.name
    server, url = inner.endpoint.server or outer.endpoint.server, inner.endpoint.url or outer.endpoint.url
    inner.endpoint = replace(inner.endpoint, server=server, url=url)


def _inherit_content(inner: Step, outer: Step) -> None:
    """Take from the outer step whatever the inner one lacks."""
    if _only_outer_has("input", inner, outer) and inner.request and outer.request:
        inner.request = replace(inner.request, messages=outer.request.messages, paths=outer.request.paths)
    lacks_output = _only_outer_has("output", inner, outer)
    if outer.reply:
        mine, theirs = inner.reply or Reply(), outer.reply
        stopped = mine if mine.raw_stop else theirs
        inner.reply = replace(
            stopped,
            id=mine.id or theirs.id,
            message=theirs.message if lacks_output else mine.message,
            usage=theirs.usage if mine.usage.input is None else mine.usage,
        )
    if lacks_output or (inner.output is None and not inner.documents) or (inner.kind == "embedding" and inner.gaps):
        inner.output, inner.documents, inner.output_path = outer.output, outer.documents, outer.output_path
    inner.input = outer.input if inner.input is None else inner.input
    inner.call_id, inner.top_k = inner.call_id or outer.call_id, inner.top_k or outer.top_k
    inner.candidates = inner.candidates or outer.candidates
    inner.failure = inner.failure or outer.failure
    inner.gaps = tuple(gap for gap in inner.gaps if not _only_outer_has(gap.part, inner, outer))


def _only_outer_has(part: Part, inner: Step, outer: Step) -> bool:
    return inner.has_gap(part) and not outer.has_gap(part)
