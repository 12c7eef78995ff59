"""A tool result, or data in a prompt, stops in the middle of its JSON, with nothing to say so.

## What it finds
A result that opens as JSON or a Python literal and ends before its brackets close: the work of a slice such as
`json.dumps(rows)[:2000]`. Models read such text without complaint, and count what they can see. A cut that the model
asked for itself (`head`, a stated length) is left alone, as is one made by the recording. In a prompt, where people
paste parts of files on purpose, the length must also be a round number.

## Severity
An error when the question is about all the records, else a warning. A note when the question names a record that
arrived, when the answer says that the data is partial, or when the same call later came back whole.

## What to do
Look for the limit that the finding names. Cut between records rather than in the text, and tell the model how many
were left out.
"""

import re
from collections.abc import Iterator
from itertools import chain, takewhile

from msgspec.structs import replace

from unsilent.ledger import Ledger
from unsilent.ledger.caps import ELLIPSIS, cap_of
from unsilent.ledger.match import WHOLE, uniform
from unsilent.ledger.questions import admits_a_part
from unsilent.ledger.split.literals import broken_off_in, unfinished_ending
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task
from unsilent.ledger.weighing import aim_of
from unsilent.model import Finding, Loss, Message, Severity
from unsilent.rules._calls import point_at
from unsilent.rules.loss._shortfalls import closing_stages, in_request, once_per_tool, text_stage
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, tail
from unsilent.text.tokens import estimate_tokens
from unsilent.threads import is_told, messages_of, path_of

_ASKED_FOR_A_PART = compiled(r"\b(?:head|tail|sed|grep|cut|view_range|offset|start_line|lines?)\b|\[:\d+\]")


def check(ledger: Ledger) -> Iterator[Finding]:
    yield from once_per_tool(chain(_broken(ledger), _sliced_into_prompts(ledger)))


def _sliced_into_prompts(ledger: Ledger) -> Iterator[Finding]:
    """People paste half a file on purpose, so here only a round length shows a limit."""
    counted_already = {found.task for found in ledger.shortfalls}
    for task in ledger.tasks:
        if task in counted_already:
            continue
        call = task.calls[0]
        system = [Arrival(m, call, path_of(call, 0), None, False) for m in messages_of(call)[:1] if m.role == "system"]
        for arrival in (*system, *(arrival for arrival in task.arrivals if not arrival.is_result)):
            text = arrival.message.text
            if text.count("{") + text.count("[") > text.count("}") + text.count("]") and not ledger.markers.find(text):
                sliced = next((data for data in broken_off_in(text) if cap_of([data], mid_record=True)), None)
                if sliced:
                    yield _finding(ledger, task, replace(arrival, message=Message("user", sliced)), 0)


def _broken(ledger: Ledger) -> Iterator[Finding]:
    for task in ledger.tasks:
        for result in task.results:
            text = result.message.text
            if result in ledger.explained or (start := unfinished_ending(text)) is None or ledger.markers.find(text):
                continue
            arguments = ledger.source_of(result).arguments
            is_its_own_length = re.search(rf"\b{len(text)}\b", arguments) and not _token_limit(arguments, len(text))
            if not _ASKED_FOR_A_PART.search(arguments) and not is_its_own_length:
                yield _finding(ledger, task, result, start)


def _token_limit(arguments: str, characters: int) -> str | None:
    """The name of an argument that gives this number as tokens."""
    found = re.search(rf'(?i)"(\w{{0,30}}token\w{{0,30}})": ?{characters}\b', arguments)
    return found[1] if found else None


def _finding(ledger: Ledger, task: Task, result: Arrival, start: int) -> Finding:
    source, text, call = ledger.source_of(result), result.message.text, result.call
    collection = source.matchers[0].collection if source.matchers else None
    tally = (
        Tally([(collection, uniform(len(collection.records), WHOLE))])
        if collection and not collection.is_prose
        else None
    )
    bare = ELLIPSIS.sub("", text)
    if cap := cap_of([text, bare, text[start:], bare[start:]], mid_record=True):
        cause = f"cut at exactly {cap}"
        help = f"look for a limit of {cap.value}" + (f", such as `[:{cap.value}]`" if cap.unit != "tokens" else "")
    else:
        cause = f"cut after {len(text):,} characters, about {estimate_tokens(text):,} tokens"
        help = "the length is no round number of characters or bytes, so look for a limit in tokens"
    if confused := _token_limit(source.arguments, len(text)):
        help = f"the argument {confused} is being applied to characters; count tokens where it is applied"
    origin = None if is_told(call) else ledger.origin_of(result)  # a transcript has only what the model saw
    where = f"inside {source.name}" if origin else f"in {source.name} or on the way from it"
    what = f"the result of {source.name}"
    if not result.is_result:
        what, where = "the data in the prompt", "where the prompt is put together"
    return Finding(
        severity=_severity(ledger, task, result, tally),
        layer="tool" if origin else "orchestration",
        step=call.number,
        line=call.line,
        message=f"{what} stops in the middle of its JSON"
        + (f", after {counted(tally.before, 'whole record')}" if tally else ""),
        missing=f"whatever came after {tally.name(tally.records[-1])}; the uncut result is not in the recording"
        if tally
        else "",
        cause=f"{cause}, {where}",
        help=f"{help}; cut between records instead, and tell the model how many are left out",
        tool=source.tool,
        loss=Loss(kind="unit" if confused else "tool_result", after=tally.before if tally else None),
        evidence=(point_at(call, result.path, tail(text)),),
        ledger=(
            *(
                [text_stage(origin.step, f"{source.name} returned", origin.text, tally.before if tally else None, True)]
                if origin
                else []
            ),
            text_stage(call, in_request(result.path), text, tally.before if tally else None, lost_here=not origin),
            *closing_stages(ledger, task.last),
        ),
    )


def _severity(ledger: Ledger, task: Task, result: Arrival, tally: Tally | None) -> Severity:
    source = ledger.source_of(result)
    after = takewhile(lambda other: other.call.number > result.call.number, reversed(task.results))
    later = (other for other in after if other.tool == result.tool)
    mended = any(
        ledger.source_of(other).series == source.series and unfinished_ending(other.message.text) is None
        for other in later
    )
    aim = aim_of(task, tally, source.topic, "any cue") if tally else "other"
    if mended or aim == "kept" or admits_a_part(task.answer or ""):
        return "note"
    return "error" if aim == "whole" and task.answer is not None else "warning"
