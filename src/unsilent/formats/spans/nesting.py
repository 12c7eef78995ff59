"""Layers of instrumentation record one call several times. Each call should be one step."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from unsilent.formats.spans.gaps import Part
from unsilent.model import Reply, Step, Usage

_Tree = dict[str, Step]
_LAYERED = ("model", "tool", "retrieval", "rerank", "embedding")
_PARTS: tuple[Part, ...] = ("input", "output")


def without_duplicates(steps: list[Step]) -> list[Step]:
    """`steps` are in order of start. The children of a step that goes are given to its parent."""
    tree = {step.id: step for step in steps}
    _break_cycles(tree)
    top_down = _top_down(steps, tree)
    gone: set[Step] = set()
    # Outermost first, so that what is inherited passes all the way down.
    for outer, inners in _nested(top_down, tree).items():
        if outer.kind == "model":
            for inner in inners:
                _inherit_settings(inner, outer)
        if len(inners) == 1 and _is_same_call(inners[0], outer):
            _inherit_content(inners[0], outer)
            gone.add(outer)
        elif outer.kind == "model":
            _share_among_attempts(inners, outer)
            gone.add(outer)
        elif outer.kind == "embedding" and all(inner.documents for inner in inners):
            gone.add(outer)
    for inner, outer in _recorded_twice([step for step in steps if step not in gone]):
        _inherit_settings(inner, outer)
        _inherit_content(inner, outer)
        gone.add(outer)
    for step in top_down:
        if step.parent in tree and tree[step.parent] in gone:
            step.parent = tree[step.parent].parent
    return [step for step in steps if step not in gone]


def _break_cycles(tree: _Tree) -> None:
    reached_from: dict[str, str] = {}
    for start in tree:
        step: Step | None = tree[start]
        while step and step.id not in reached_from:
            reached_from[step.id] = start
            if reached_from.get(step.parent or "") == start:
                step.parent = None
            step = tree.get(step.parent or "")


def _top_down(steps: list[Step], tree: _Tree) -> list[Step]:
    children: dict[str | None, list[Step]] = {}
    for step in steps:
        children.setdefault(step.parent if step.parent in tree else None, []).append(step)
    ordered = children.get(None, [])
    for step in ordered:  # grows as it is walked
        ordered += children.get(step.id, [])
    return ordered


def _nested(top_down: list[Step], tree: _Tree) -> dict[Step, list[Step]]:
    """The steps inside each step of their own kind, with only plain spans between: a call inside a tool is another."""
    above: dict[Step, Step | None] = {}
    inside: dict[Step, list[Step]] = {}
    for step in top_down:
        parent = tree.get(step.parent or "")
        outer = above[step] = above[parent] if parent and parent.kind == "span" else parent
        if outer and outer.kind == step.kind and step.kind in _LAYERED:
            inside.setdefault(outer, []).append(step)
    return inside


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


def _share_among_attempts(calls: list[Step], outer: Step) -> None:
    """Calls that all failed but the last are retries: each was sent the outer request, and the last gave its reply."""
    if all(call.failure for call in calls[:-1]):
        unanswered = replace(outer, reply=None)
        for call in calls:
            _inherit_content(call, outer if call is calls[-1] else unanswered)


def _inherit_content(inner: Step, outer: Step) -> None:
    """Take from the outer step whatever the inner one lacks. A client's own span often has no content at all."""
    taken = [part for part in _PARTS if _has_more(part, outer, inner)]
    if "input" in taken and inner.request and (sent := outer.request):
        inner.request = replace(
            inner.request,
            messages=sent.messages,
            paths=sent.paths,
            server_history=sent.server_history,
            previous_reply=sent.previous_reply,
        )
        inner.endpoint = replace(inner.endpoint, protocol=outer.endpoint.protocol)
    if outer.reply:
        mine, theirs = inner.reply or Reply(), outer.reply
        inner.reply = replace(
            mine if mine.raw_stop else theirs,
            id=mine.id or theirs.id,
            message=theirs.message if "output" in taken else mine.message,
            usage=theirs.usage if mine.usage.input is None else mine.usage,
            edits=mine.edits or theirs.edits,
        )
    holds_data = "input" if inner.kind == "embedding" else "output"
    if holds_data in taken or (inner.output is None and not inner.documents):
        inner.output, inner.documents, inner.output_path = outer.output, outer.documents, outer.output_path
    inner.input = outer.input if inner.input is None or "input" in taken else inner.input
    inner.call_id, inner.top_k = inner.call_id or outer.call_id, inner.top_k or outer.top_k
    inner.site, inner.total = outer.site or inner.site, inner.total or outer.total
    inner.limits = tuple(dict.fromkeys((*outer.limits, *inner.limits)))
    inner.candidates = inner.candidates or outer.candidates
    inner.failure = inner.failure or outer.failure
    inner.gaps = tuple(gap for step in (inner, outer) for gap in step.gaps if (gap.part in taken) == (step is outer))


def _has_more(part: Part, outer: Step, inner: Step) -> bool:
    """The outer step has this part whole where the inner has a gap, or has some of it where the inner has none."""
    if not inner.has_gap(part):
        return False
    return _has_some(part, outer) and not (outer.has_gap(part) and _has_some(part, inner))


def _has_some(part: Part, step: Step) -> bool:
    if step.kind == "model":
        return bool(step.request and step.request.messages if part == "input" else step.reply and step.reply.message)
    if step.kind == "embedding":
        return bool(step.documents)
    return step.input is not None if part == "input" else step.output is not None or bool(step.documents)
