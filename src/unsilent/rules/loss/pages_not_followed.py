"""A result said that there were more pages, and the model answered without them.

## What it finds
A tool's result has a `total` above the records fetched, `has_more`, a cursor for the next page, or words such as
"page 1 of 3", and no later call fetched the rest. Pages count together when only paging arguments differ.
So do the parts of a source that the program declared with a `total`.

## Severity
A warning when the question is about all the records, or the answer adds up those that arrived. A note when it is not,
when the answer says that it is partial or is just the stated total, when the model narrowed its search instead, and
for a web search.

## What to do
Follow the pages inside the tool, or say in its description that the model must. For counts and sums, give the model a
tool that works them out over everything.
"""

import re
from collections.abc import Iterator
from functools import cache

from unsilent.ledger import Ledger
from unsilent.ledger.figures import numbers_in
from unsilent.ledger.match import WHOLE, uniform
from unsilent.ledger.paging import TOTAL_OF, Paging, may_have_cursor, paging_of
from unsilent.ledger.questions import admits_a_part
from unsilent.ledger.sources import Source
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task
from unsilent.ledger.weighing import aim_of, states_only
from unsilent.model import Finding, Loss, Stage
from unsilent.rules._calls import point_at
from unsilent.rules.loss import _totals
from unsilent.rules.loss._settings import placed
from unsilent.rules.loss._shortfalls import closing_stages, once_per_tool, source_stages
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head, listed
from unsilent.text.sieves import sieved

_MAY_BE_PAGED = sieved(
    rf"(?:count|last|total[_ .-]{{0,3}}(?:{TOTAL_OF})?|(?:more|next|page|token|found|hits|truncated)[\w .-]{{0,20}})"
    r"""\\{0,3}["']? ?[:=>]| of \d|page \d|[总共页]""",
    re.ASCII,
)
"""The name of a field, or words such as "page 1 of 3"."""
_SORTED = compiled(r"(?i)sort|order_?by|排序")
_ENDS = 600
_OPEN_LISTINGS = 8


def check(ledger: Ledger) -> Iterator[Finding]:
    declared = list(_totals.parts_of_wholes(ledger, "declared"))
    for part in declared:
        cause = f"{placed(part.source.name, part.source.step)} was declared with total={part.total}"
        help = "fetch the other pages too, or tell the model how many records there are"
        yield _totals.finding(ledger, part, "pagination", cause=cause, help=help)
    told = {(part.total, part.tally.before) for part in declared}
    unfinished = once_per_tool(filter(None, _unfinished(ledger)))
    yield from (found for found in unfinished if found.loss and (found.loss.before, found.loss.after) not in told)


def _unfinished(ledger: Ledger) -> Iterator[Finding | None]:
    cursor_in = cache(_cursor_in)
    for thread in ledger.threads:
        if all(task.answer is None for task in thread.tasks):
            continue
        suspects = {
            result
            for task in thread.tasks
            for result in task.results
            if _may_be_paged(result.message.text) and result not in ledger.explained
        }
        if not suspects:
            continue
        fetched: dict[object, list[Source]] = {}
        for task in thread.tasks:
            latest: dict[object, Arrival] = {}
            for result in task.results:
                source = ledger.source_of(result)
                series = next((key for key in latest if _is_given(cursor_in(fetched[key][-1]), source)), source.series)
                fetched.setdefault(series, []).append(source)
                latest.pop(series, None)
                if result in suspects:
                    latest[series] = result
                if len(latest) > _OPEN_LISTINGS:
                    yield _judge(ledger, task, latest.pop(oldest := next(iter(latest))), fetched[oldest])
            for series, result in latest.items():
                yield _judge(ledger, task, result, fetched[series])


def _may_be_paged(text: str) -> bool:
    ends = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}"
    return _MAY_BE_PAGED.search(ends.lower()) is not None


def _cursor_in(page: Source) -> str:
    if not may_have_cursor(page.text) or not page.matchers:
        return ""
    return paging_of(page.text, page.matchers[0].collection).next_value


def _is_given(cursor: str, following: Source) -> bool:
    """The cursor or the link may be handed to any tool."""
    return len(cursor) > 1 and not cursor.isdigit() and cursor in following.arguments


def _judge(ledger: Ledger, task: Task, result: Arrival, pages: list[Source]) -> Finding | None:
    source = pages[-1]
    if task.answer is None or ledger.markers.find(source.text) or not source.matchers:
        return None
    collection = source.matchers[0].collection
    paging = paging_of(source.text, collection)
    if not paging.more and not paging.total:
        return None
    pages = [page for page in pages if page.matchers and page.matchers[0].collection.name == collection.name]
    collections = [page.matchers[0].collection for page in pages]
    tally = Tally((found, uniform(len(found.records), WHOLE)) for found in collections)
    if tally.before >= paging.total if paging.total else any(_is_last(page) for page in pages):
        return None
    if paging.total:
        message = f"the model saw {tally.before:,} of the {counted(paging.total, tally.noun)} from {source.name}"
        rest = f"{paging.total - tally.before:,} more"
        whole = [Stage(step=pages[0].step.number, label=f"{source.name} has", records=paging.total)]
    else:
        seen = counted(tally.before, tally.noun)
        message = f"the model saw {seen} from {source.name}, which said that there are more"
        rest, whole = "whatever comes", []
    return Finding(
        severity="warning" if _matters(task, result, source, tally, paging) else "note",
        layer="tool",
        step=result.call.number,
        line=result.call.line,
        message=message,
        missing=f"{rest} after {tally.name(tally.records[-1])}, never fetched",
        cause=f"the result says {listed(paging.said)}, and the next page was not asked for",
        help=f"the page size is {len(collections[0].records):,}; follow {paging.next_key or 'the pages'} inside "
        f"{source.name}, or tell the model in the tool's description that it must",
        tool=source.tool,
        loss=Loss(kind="pagination", before=paging.total, after=tally.before),
        evidence=(point_at(result.call, result.path, head(", ".join(paging.said))),),
        ledger=(*whole, *source_stages(pages, tally.before, lost_here=True), *closing_stages(ledger, task.last)),
    )


def _is_last(page: Source) -> bool:
    """Pages fetched side by side may come back in any order."""
    return paging_of(page.text, page.matchers[0].collection).more is False


def _matters(task: Task, result: Arrival, source: Source, tally: Tally, paging: Paging) -> bool:
    answer, cues = task.answer or "", {cue.kind for cue in task.question.cues}
    narrowed = any(
        later.tool == result.tool and later.call.number > result.call.number for later in reversed(task.results)
    )
    best_comes_first = "extreme" in cues and cues <= {"extreme", "survey"} and _SORTED.search(source.arguments)
    if narrowed or best_comes_first or admits_a_part(answer) or states_only(answer, paging.total):
        return False
    is_web_search = (
        any(value.startswith("http") for value in tally.records[0].values) and "search" in source.name.lower()
    )
    asked_for_this_many = tally.before in set(numbers_in(task.question.text)) & set(numbers_in(source.arguments))
    if is_web_search or asked_for_this_many:
        return False
    return aim_of(task, tally, source.topic, "firm cue") == "whole"
