"""What the rules about records lost between a source and a request have in common."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from unsilent.ledger import Ledger
from unsilent.ledger.match import WHOLE
from unsilent.ledger.shortfalls import How, Shortfall
from unsilent.ledger.sources import Source, step_name
from unsilent.model import SEVERITIES, Finding, LossKind, Stage, Step
from unsilent.rules._calls import grouped, point_at
from unsilent.rules.loss._settings import placed
from unsilent.text.phrasing import counted, head, tail
from unsilent.text.tokens import estimate_tokens

MAX_SOURCE_ROWS = 4
_MAX_SPANS_TRIED = 30
_NAMED_SOURCES = ("tool", "declared")


def worst_of_each(ledger: Ledger, *hows: How) -> Iterator[tuple[Shortfall, int]]:
    """For each source, its most serious shortfall of these kinds, and how many more there were."""
    of_these = (found for found in ledger.shortfalls if found.how in hows)
    for group in grouped(of_these, lambda found: found.source.name if found.source.kind in _NAMED_SOURCES else ""):
        worst = min(group, key=lambda found: (SEVERITIES.index(found.severity), -found.tally.before))
        yield worst, len({found.task for found in group}) - 1


def once_per_tool(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The most serious finding about each tool: the same limit is behind the others."""
    for group in grouped(findings, lambda finding: finding.tool):
        worst = min(group, key=lambda finding: SEVERITIES.index(finding.severity))
        yield replace(worst, cause=worst.cause + also_in(len(group) - 1, "more result"))


def also_in(count: int, noun: str) -> str:
    return f"; the same in {counted(count, noun)}" if count else ""


def saw(found: Shortfall) -> str:
    tally = found.tally
    share = f"{tally.after:,}" if tally.after else "none"
    return f"the model saw {share} of the {counted(tally.before, tally.noun)} from {found.source.name}"


def finding(ledger: Ledger, found: Shortfall, kind: LossKind, *, message: str, cause: str, help: str) -> Finding:
    lost = found.collection.records[next(n for n, fate in enumerate(found.delivery.first.fates) if fate != WHOLE)]
    source, place = found.source, found.place
    return Finding(
        severity=found.severity,
        layer="orchestration",
        step=place.step.number,
        line=place.step.line,
        message=message,
        missing=found.tally.describe(),
        cause=cause,
        help=help,
        tool=source.tool,
        loss=found.tally.loss(kind),
        evidence=(
            point_at(source.step, source.path, head(lost.text)),
            point_at(place.step, place.path, _edge(found)),
        ),
        ledger=tuple(_stages(ledger, found)),
    )


def between(ledger: Ledger, found: Shortfall) -> str:
    """Where to look, such as `between search_docs and the request`."""
    if chooser := found.delivery.chooser:
        return f"after the model call at step {chooser.number} ranked them"
    if span := culprit(ledger, found):
        return f"{'before' if span.kind == 'stage' else 'in'} {placed(step_name(span), span)}"
    step = found.place.step
    if step.kind != "model":
        return f"by {placed(step_name(step), step)}"
    return f"between {placed(found.source.name, found.source.step)} and {placed('the request', step)}"


def culprit(ledger: Ledger, found: Shortfall) -> Step | None:
    """The first span to end between the source and the request whose output is already short."""
    origin = found.source.step
    start, end = origin.started if found.source.kind == "input" else origin.ended, found.place.step.started
    if start is None or end is None or found.source.kind == "index" or found.delivery.first.empty:
        return None
    if found.delivery.chooser or (found.remnant.marker and found.remnant.marker.spec.source):
        return None
    passed = (step for step in ledger.run.steps if step.kind in ("span", "node", "stage") and step.output)
    spans = [step for step in passed if step.ended and start <= step.ended <= end]
    for span in sorted(spans, key=lambda span: (span.ended, -span.number))[:_MAX_SPANS_TRIED]:
        if found.delivery.matcher.account(span.output or "").fates == found.delivery.first.fates:
            return span
    return None


def source_stages(sources: list[Source], before: int, lost_here: bool = False) -> list[Stage]:
    """A row for each source, or one for them all where there are many."""
    groups = [[source] for source in sources] if len(sources) <= MAX_SOURCE_ROWS else [sources]
    stages = []
    for group in groups:
        first = group[0]
        if first.kind == "index":
            label = "indexed"
        elif first.step.declared:
            label = f"{first.name} had"
        elif first.is_span:
            label = f"{step_name(first.step)} {'was given' if first.kind == 'input' else 'returned'}"
        elif first.kind == "message" and not (first.arrival and first.arrival.is_result):
            label = "the user sent"
        else:
            label = f"{first.tool or 'a tool'} returned"
        records = before if len(groups) == 1 else len(first.matchers[0].collection.records) if first.matchers else None
        stages.append(
            Stage(
                step=first.made_at.number,
                label=label,
                records=records,
                chars=sum(len(source.text) for source in group),
                tokens=sum(estimate_tokens(source.text) for source in group),
                text=f"in {len(group)} parts, up to step {group[-1].made_at.number}" if len(group) > 1 else "",
                lost_here=lost_here and group is groups[-1],
            )
        )
    return stages


def in_request(path: str) -> str:
    """A short label; the evidence has the whole path."""
    position = re.search(r"([a-z]{1,40})[.\[](\d+)", path)
    return f"request, {position[1]}[{position[2]}]" if position else f"request, {path}"


def text_stage(step: Step, label: str, text: str, records: int | None, lost_here: bool) -> Stage:
    tokens = estimate_tokens(text)
    return Stage(step=step.number, label=label, records=records, chars=len(text), tokens=tokens, lost_here=lost_here)


def closing_stages(ledger: Ledger, last: Step | None, records: int | None = None, lost: bool = False) -> list[Stage]:
    if last is None:
        return []
    whole = replace(ledger.request_stage(last, records=records, lost_here=lost), label="whole request")
    return [whole, ledger.read_stage(last), ledger.answer_stage(last)]


def _stages(ledger: Ledger, found: Shortfall) -> Iterator[Stage]:
    stages = source_stages(found.sources, found.tally.before)
    span = culprit(ledger, found)
    if span:
        label = f"{step_name(span)} {'had' if span.kind == 'stage' else 'returned'}"
        stages.append(text_stage(span, label, span.output or "", found.delivery.first.whole, True))
    for delivery in found.deliveries[:MAX_SOURCE_ROWS]:
        place = delivery.place
        label = in_request(place.path) if place.step.kind == "model" else f"{step_name(place.step)} returned"
        stages.append(text_stage(place.step, label, place.text, delivery.first.whole, span is None))
    is_nested = found.place.step.number < found.source.step.number
    yield from stages if span or is_nested else sorted(stages, key=lambda stage: stage.step)
    is_sum = len(found.sources) > 1 and found.how != "covered"
    yield from closing_stages(ledger, found.task.last, found.tally.after if is_sum else None)


def _edge(found: Shortfall) -> str:
    if found.remnant.marker:
        return head(found.remnant.marker.text)
    return tail(found.remnant.text if found.remnant.breaks_off else found.place.text)
