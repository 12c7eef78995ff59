"""A tool result carries a marker that says it was cut.

## What it finds
A marker of a known framework, or a program's own, such as `[output truncated]` at the end of the result. The marker
must stand as a marker: records and source code that merely speak of truncation are left alone. This rule speaks when
the trace does not hold the uncut result; when it does, `records-dropped` counts the loss instead.

## Severity
The model was told, which is normal for coding agents, so this is a note. It is a warning when the model answers
straight from the cut result, or never looks again on a question about the whole, and does not say so.

It stays a note when the answer needs none of the rest: the size that the marker states, the first row of a sorted
result, or a figure printed beside it. What Polars and Node shorten is a warning only on a question about the
whole.

## What to do
Change the setting that the finding names, or have the tool return less at a time. Add your own markers under
`markers` in the configuration.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from unsilent.ledger import Ledger
from unsilent.ledger.caps import cap_of, what_was_left
from unsilent.ledger.figures import numbers_in
from unsilent.ledger.markers import Marker
from unsilent.ledger.match import WHOLE, uniform
from unsilent.ledger.sources import Source
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task
from unsilent.ledger.weighing import Aim, aim_of, marked_severity, states_only
from unsilent.model import Finding, Loss, Stage
from unsilent.rules._calls import grouped, point_at
from unsilent.rules.loss._marker_words import marker_help, who_marked
from unsilent.rules.loss._shortfalls import also_in, closing_stages, in_request, text_stage
from unsilent.text.phrasing import counted, head

_PREVIEWERS = ("Polars", "Node's util.inspect")
_ENDS = ("┘\n", "\n]\n")
"""Of a drawn table, and of a printed array."""
_SORTS = ("order by", "sort")


def check(ledger: Ledger) -> Iterator[Finding]:
    for group in grouped(_capped(ledger), lambda capped: ledger.source_of(capped[1]).tool):
        # Only a result that would matter to a question about all its records is worth taking apart.
        suspects = (
            _finding(ledger, task, result, marker)
            for task, result, marker in group
            if _may_matter(ledger.source_of(result), task)
        )
        worst = next((found for found in suspects if found.severity != "note"), None) or _finding(ledger, *group[0])
        yield replace(worst, cause=worst.cause + also_in(len(group) - 1, "more result"))


def _may_matter(source: Source, task: Task) -> bool:
    return marked_severity(source, task, "whole") != "note"


def _capped(ledger: Ledger) -> Iterator[tuple[Task, Arrival, Marker]]:
    for task in ledger.tasks:
        results = [result for result in task.results if result not in ledger.explained]
        marked = [(result, marker) for result in results if (marker := ledger.markers.find(result.message.text))]
        is_paged = any(marker.reached for _, marker in marked)
        last_read = {ledger.source_of(result).series: result for result in results} if is_paged else {}
        for result, marker in marked:
            is_read_on = marker.reached and last_read[ledger.source_of(result).series] is not result
            if marker.spec.kind in ("cut", "cleared") and not is_read_on:
                yield task, result, marker


def _finding(ledger: Ledger, task: Task, result: Arrival, marker: Marker) -> Finding:
    source, text, call = ledger.source_of(result), result.message.text, result.call
    tally = _what_arrived(source, marker)
    aim: Aim = aim_of(task, tally, source.topic, "any cue") if tally and _may_matter(source, task) else "other"
    after = marker.reached or (tally.before if tally else None)
    if marker.omitted and after and not marker.total:
        marker = replace(marker, total=after + marker.omitted)
    noun = "line" if marker.reached else tally.noun if tally else "record"
    if marker.total and after is not None and after < marker.total:
        message = f"the model saw {after:,} of the {counted(marker.total, noun)} from {source.name}"
    else:
        message = f"the result of {source.name} was cut" + (f"; the model saw {counted(after, noun)}" if after else "")
    cap = None if marker.limit or marker.spec.source else cap_of(what_was_left(text, text, marker.text), False)
    limit = cap.value if cap else after if marker.omitted else None
    is_enough = (aim == "other" and marker.spec.source in _PREVIEWERS) or _needs_no_more(
        task.answer, source, text, marker, tally
    )
    return Finding(
        severity="note" if is_enough else marked_severity(source, task, aim),
        layer="orchestration" if marker.total is None else "tool",
        step=call.number,
        line=call.line,
        message=message,
        missing=_missing(text, marker, tally, after),
        cause=(f"cut at exactly {cap}; " if cap else "") + who_marked(marker),
        help=marker_help(marker) + (f"; look for a limit of {limit}" if limit else ""),
        tool=source.tool,
        loss=Loss(kind="tool_result", before=marker.total, after=after),
        evidence=(point_at(call, result.path, head(marker.text, 100)),),
        ledger=(
            *(
                [Stage(step=source.step.number, label=f"{source.name} had", records=marker.total)]
                if marker.total
                else []
            ),
            text_stage(call, in_request(result.path), text, after, lost_here=True),
            *closing_stages(ledger, task.last),
        ),
    )


def _needs_no_more(answer: str | None, source: Source, text: str, marker: Marker, tally: Tally | None) -> bool:
    figures = set(numbers_in(answer or ""))
    if states_only(answer, marker.total) or (marker.total in figures and figures <= set(numbers_in(marker.text))):
        return True
    is_sorted = any(word in source.arguments.lower() for word in _SORTS)
    first = tally.records[0].text if tally and is_sorted else ""
    above = text.partition(marker.text)[0] if marker.spec.source == "Polars" else ""
    below = [text.rpartition(end)[2] for end in _ENDS if end in text]
    return bool(figures) and any(figures <= set(numbers_in(part)) for part in (first, above, *below))


def _what_arrived(source: Source, marker: Marker) -> Tally | None:
    if not source.matchers:
        return None
    collection = source.matchers[0].collection
    account = uniform(len(collection.records), WHOLE)
    kept = [record for record in collection.records if marker.text not in record.text]
    if kept and kept[-1].text == str(marker.omitted):  # in a list of numbers, the marker's own is read as one more
        kept.pop()
    if 0 < len(kept) < len(collection.records):
        collection = replace(collection, records=kept)
        account = uniform(len(kept), WHOLE)
    return Tally([(collection, account)])


def _missing(text: str, marker: Marker, tally: Tally | None, after: int | None) -> str:
    count = f"{marker.total - after:,} more" if marker.total and after and marker.total > after else ""
    if marker.reached and marker.total:
        return f"lines {marker.reached + 1:,} to {marker.total:,}"
    if tally is None or (tally.collection.is_prose and tally.collection.shape == "json"):
        return count
    place = text.find("\n..") if "\n.." in text else text.rfind(marker.text)
    earlier = [record for record in tally.records[:2000] if 0 <= text.find(record.label.removesuffix("...")) < place]
    later = tally.records[len(earlier) :]
    if not earlier:
        return count
    around = (
        f"between {tally.name(earlier[-1])} and {tally.name(later[0])}" if later else f"after {tally.name(earlier[-1])}"
    )
    return f"{count or 'whatever stood'} {around}; the uncut result is not in the recording"
