"""The records are all there, but their text was cut short.

## What it finds
Equal counts do not prove that records are whole. With the source in the trace, this rule finds values whose start
arrived and whose end did not. Without it, it finds values that stop with an ellipsis at one round length, which no
value passes: the mark of a cap on each cell, such as `SQLDatabase(max_string_length=300)`.

## Severity
With the source, as for `records-dropped`. From the ellipses alone, a warning when the question is about all the
records or names a cut one, or when the ellipsis is a bracketed marker; else a note. It is always a note when the model
went on to open one of the records. Web search results, whose snippets are cut by design, are left alone.

## What to do
Look for the limit that the finding names, in the tool or in the prompt template. Raise it, or give the model a way to
open one record in full.
"""

from collections.abc import Iterator
from itertools import chain

from unsilent.ledger import Ledger
from unsilent.ledger.caps import ELLIPSIS, Cap, common_cap
from unsilent.ledger.match import CUT, WHOLE, Account
from unsilent.ledger.split import Collection
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task
from unsilent.ledger.weighing import aim_of, opened_one
from unsilent.model import Finding
from unsilent.rules._calls import point_at
from unsilent.rules.loss._settings import set_to
from unsilent.rules.loss._shortfalls import (
    also_in,
    between,
    closing_stages,
    finding,
    in_request,
    once_per_tool,
    text_stage,
    worst_of_each,
)
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, listed, tail

MIN_CAP = 20
MIN_RECORDS = 4
_ENDINGS = ("...", "…", "[...]", "[…]")
_MAY_END_A_VALUE = compiled(r"(?:\.\.\.(?<!\.{5})|…)(?![.\w])")


def check(ledger: Ledger) -> Iterator[Finding]:
    for found, more in worst_of_each(ledger, "shortened"):
        tally, cap = found.tally, found.remnant.value_cap
        fields = {found.collection.records[n].names[stub.value] for n, stub in found.delivery.first.stubs.items()}
        what = "each" if found.collection.is_prose else listed(sorted(fields)[:3]) or "part of each"
        how = f"cut at {cap}" if cap else "shortened"
        gone = f", and {len(tally.lost) - len(tally.cut):,} not at all" if len(tally.lost) > len(tally.cut) else ""
        yield finding(
            ledger,
            found,
            "tool_result",
            message=f"{len(tally.cut):,} of the {counted(tally.before, tally.noun)} from {found.source.name} "
            f"reached the model only in part{gone}",
            cause=f"{what} is {how}, {between(ledger, found)}{also_in(more, 'more task')}",
            help=_help(ledger, cap, has_ellipsis="..." in found.place.text),
        )
    hints = (_from_ellipses(ledger, task, result) for task in ledger.tasks for result in task.arrivals)
    yield from once_per_tool(filter(None, hints))


def _help(ledger: Ledger, cap: Cap | None, has_ellipsis: bool) -> str:
    if cap is None:
        return "look for a slice or a `truncate` on each record, in the tool's wrapper or the prompt template"
    if setting := set_to(ledger, cap.value, cap.unit):
        return f"the limit is {setting}; raise it"
    search = f"look for a limit of {cap.value} on each value"
    if not has_ellipsis:
        return f"{search}, such as `[:{cap.value}]`"
    if known := ledger.known_limits.with_default("value", cap.unit, cap.value):
        return f"{search}; that is the default of {listed([limit.setting for limit in known], 'and of')}"
    return f"{search}, such as `[:{cap.value}]`, `truncate({cap.value})` or `textwrap.shorten`"


def _from_ellipses(ledger: Ledger, task: Task, result: Arrival) -> Finding | None:
    text = result.message.text
    if ("..." not in text and "…" not in text) or "http" in text:
        return None
    if len(_MAY_END_A_VALUE.findall(text)) < 2 or result in ledger.explained:
        return None
    source = ledger.source_of(result)
    collection = source.matchers[0].collection if source.matchers else None
    if collection is None or len(collection.records) < MIN_RECORDS or not (capped := _capped_column(collection)):
        return None
    name, cap, fates = capped
    tally = Tally([(collection, Account(fates=fates))])
    aim = aim_of(task, tally, source.topic, "any cue" if result.is_result else "firm cue")
    # A bracketed ellipsis is a marker, and the model answers straight from what it marks.
    is_marked = all("[." in record.text or "[…" in record.text for record in tally.cut) and result.call is task.last
    is_asked = (aim in ("whole", "lost") or (is_marked and aim != "kept")) and task.answer is not None
    what = "they stop" if collection.is_prose or name.isdigit() else f"{name} stops"
    return Finding(
        severity="warning" if is_asked and not opened_one(task, result.call, tally) else "note",
        layer="tool",
        step=result.call.number,
        line=result.call.line,
        message=f"{len(tally.cut):,} of the {counted(tally.before, tally.noun)} from {source.name} are cut short",
        missing=tally.describe(),
        cause=f"{what} with an ellipsis within {cap}, and no value is longer",
        help=_help(ledger, cap, has_ellipsis=True),
        tool=source.tool,
        loss=tally.loss("tool_result"),
        evidence=(point_at(result.call, result.path, tail(tally.cut[0].text)),),
        ledger=(
            text_stage(result.call, in_request(result.path), text, tally.after, lost_here=True),
            *closing_stages(ledger, task.last),
        ),
    )


def _capped_column(collection: Collection) -> tuple[str, Cap, bytearray] | None:
    rows = [dict(zip(record.names, record.values, strict=True)) for record in collection.records]
    for name in dict.fromkeys(chain.from_iterable(rows[:20])):
        column = [row.get(name, "") for row in rows]
        stubs = [ELLIPSIS.sub("", value) for value in column if value.endswith(_ENDINGS)]
        cap = common_cap([len(stub) for stub in stubs], has_ellipsis=True) if len(set(stubs)) > 1 else None
        if not cap or cap.value < MIN_CAP or max(map(len, column)) > cap.value + 3:
            continue
        # Progress messages end in an ellipsis too, but not at one length.
        at_the_cap = sum(len(stub) >= cap.value - (4 if cap.value < 100 else 22) for stub in stubs)
        if at_the_cap >= max(0.8 * len(stubs), 3 if cap.value < 100 else 2):
            return name, cap, bytearray(CUT if value.endswith(_ENDINGS) else WHOLE for value in column)
    return None
