"""A tool or retriever returned records that never reached the model.

## What it finds
The trace holds both what a source returned and the request built from it, and records are missing from the request.
Records are followed by their values, so reformatting, reordering, renaming and leaving out fields lose nothing.
Records that were each sent as the names of their fields are lost.

## Severity
| Case | Severity |
|---|---|
| The model was not told, and the question is about all the records | error |
| The model was not told | warning |
| Rows or documents were sent with a separator after every character | warning |
| A marker told the model, and it answered straight from the cut result or never looked again | warning |
| The question names a record that arrived; other calls or the model's code covered the rest | note |
| The program declared them as `dropped` | note |
| The program sent its own text instead: a sum, a translation, a masked copy, the columns' names once | note |

## What to do
Search the code between the source and the request for the limit that the finding names. Raise it, page the result,
or tell the model how many records there are and that it has only some.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.caps import is_round
from unsilent.ledger.shortfalls import Shortfall
from unsilent.model import Finding, Skipped
from unsilent.rules._calls import is_from_node
from unsilent.rules.loss._marker_words import marker_help, who_marked
from unsilent.rules.loss._settings import set_to
from unsilent.rules.loss._shortfalls import also_in, between, finding, saw, worst_of_each
from unsilent.rules.loss._transcripts import only_told
from unsilent.rules.loss._unknowns import recording_gaps
from unsilent.text.phrasing import counted, head, listed
from unsilent.text.tokens import estimate_tokens
from unsilent.threads import is_told


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    for found, more in worst_of_each(ledger, "dropped", "covered", "code", "replaced", "declared"):
        if found.mangling and found.how in ("dropped", "replaced"):
            message, cause, help = _mangled(ledger, found)
        elif found.how == "dropped":
            message, (cause, help) = saw(found), _diagnose(ledger, found)
            if excused := found.delivery.excused:
                cause += f"; {excused:,} more were dropped on purpose, and are not counted"
        else:
            message, cause, help = *_harmless(found), ""
        yield finding(
            ledger, found, "tool_result", message=message, cause=cause + also_in(more, "more task"), help=help
        )
    yield from recording_gaps(ledger, "model", "tool", "retrieval", "rerank", "source", "stage", "node")
    yield from _cannot_tell(ledger)


def _mangled(ledger: Ledger, found: Shortfall) -> tuple[str, str, str]:
    sent = f'"{head(found.place.text, 60)}"'
    if found.mangling == "characters":
        return (
            f"the {counted(found.tally.before, found.tally.noun)} from {found.source.name} were sent one character "
            "at a time",
            f"a separator was put after every character, {between(ledger, found)}",
            "look for a `join` or a loop that expects a list, and is given a string",
        )
    return (
        saw(found),
        f"only the names of their fields were sent, {between(ledger, found)}: {sent}",
        "a loop over a dict or a DataFrame gives its keys: send `row.values()`, or `df.to_dict('records')`",
    )


def _diagnose(ledger: Ledger, found: Shortfall) -> tuple[str, str]:
    where, cap, kept = between(ledger, found), found.remnant.cap, found.delivery.first.whole
    if found.remnant.marker:
        size = f" at {cap}" if cap else ""
        limit = f"; look for a limit of {cap.value}" if cap and not found.remnant.marker.spec.source else ""
        help, setting = marker_help(found.remnant.marker) + limit, set_to(ledger, cap.value, cap.unit) if cap else ""
        is_named = setting and setting.partition("=")[0].rpartition("(")[2] in help
        return f"cut{size} {where}; {who_marked(found.remnant.marker)}", (
            f"the limit is {setting}; raise it" if is_named else help
        )
    if cap and (setting := set_to(ledger, cap.value, cap.unit)):
        return f"cut at exactly {cap}, {where}", f"the limit is {setting}; raise it"
    if cap:
        known = ledger.known_limits.with_default("result", cap.unit, cap.value, found.source.name)
        help = f"look for a limit of {cap.value}" + (f" {cap.unit}" if cap.unit in ("tokens", "lines") else "")
        if known and ledger.known_limits.framework_known:
            help += f", such as {listed([limit.setting for limit in known], 'or')}"
        if cap.unit in ("characters", "bytes"):
            help += f"; if it was meant as tokens, it is being applied to {cap.unit}"
        return f"cut at exactly {cap}, {where}", help
    if found.delivery.first.empty and found.source.step.declared:
        return f"none is in any request, {where}", (
            "look for an empty or misnamed variable in the prompt's template; "
            "if they are not meant for the model, say so with `unsilent.dropped`"
        )
    if found.delivery.first.empty:
        sent = f'"{head(found.place.text, 40)}"' if found.place.text.strip() else "an empty result"
        what = f"{sent} was sent in its place" if found.source.arrival else "the result is in no request"
        return f"{what}, though the model asked for it", (
            "look at how the result is turned into text, and at what trims the history: a large result may go whole"
        )
    if found.remnant.breaks_off:
        left = found.remnant.text
        near = next(filter(is_round, range(len(left), len(left) + 30)), 0)
        if near and f"{left.rstrip()}..." in found.place.text:
            return f"cut at a word within {near:,} characters and ended with an ellipsis, {where}", (
                f"look for a limit of {near}, such as Jinja's `truncate({near})` or `textwrap.shorten`"
            )
        tokens = estimate_tokens(left)
        cause = f"cut after {len(left):,} characters, about {tokens:,} tokens, {where}"
        token_limit = f"a token limit near {_rounded(tokens)}"
        if near and found.source.text.startswith((f"{left} ", f"{left}\n")):
            return (
                cause,
                f"look for a limit of {near} that cuts between words, as `textwrap.shorten` does, or {token_limit}",
            )
        return cause, f"the length is no round number of characters or bytes, so look for {token_limit}"
    if (
        kept == 1
        and found.source.text.count("\n") + 1 == len(found.collection.records)
        and found.tally.where == "the tail"
    ):
        return f"only the first was kept, {where}", (
            "look for `[0]`: an MCP server may send one content block per record, so read all of `content`"
        )
    if found.tally.where == "the head" and len(found.tally.lost) == 1:
        return f"only the first was left out, {where}", "look for `[1:]`, or a first row taken for a header"
    lines = found.remnant.text.strip().count("\n") + 1
    if found.tally.where == "the tail" and found.remnant.text in found.source.text and lines % 10 == 0 and kept % 5:
        return f"cut at exactly {lines:,} lines, {where}", f"look for a limit of {lines} lines"
    slices = {"the tail": f"`[:{kept}]`", "the head": f"`[-{kept}:]`"}
    search = f"a slice such as {slices[found.tally.where]}, or " if found.tally.where in slices else ""
    return f"exactly {counted(kept, 'whole ' + found.tally.noun)} went on, {where}", (
        f"look for {search}a limit of {counted(kept, 'item')}, "
        f"or a size budget near {_rounded(len(found.place.text))} characters"
    )


def _rounded(number: int) -> str:
    return f"{round(number, 2 - len(str(number))):,}"


def _harmless(found: Shortfall) -> tuple[str, str]:
    records = f"{counted(found.tally.before, found.tally.noun)} from {found.source.name}"
    if found.how == "declared":
        return saw(found), f"the program dropped the others on purpose: {found.delivery.excuse or 'no reason given'}"
    if found.how == "covered":
        return f"no one request held all {records}, but together they did", "read in batches, or fetched again"
    if found.how == "code":
        return f"{records} went to the model's code; the model itself saw {found.tally.after:,}", (
            "the code chose what to print"
        )
    return saw(found), f'the program sent its own text instead: "{head(found.place.text, 60)}"'


def _unseen_tools(ledger: Ledger) -> Iterator[Skipped]:
    """Our own recorder was there, and looked for each tool that the model asked for."""
    ran = {step.name for step in ledger.run.steps if step.kind == "tool"}
    unseen: dict[str, list[int]] = {}
    for result in (result for task in ledger.tasks for result in task.results):
        # A result in a thread's first request was fetched before the recording began.
        is_new = result.call is not ledger.thread_of(result.call).calls[0]
        if is_new and result.tool and result.tool not in ran and not ledger.origin_of(result):
            unseen.setdefault(result.tool, []).append(result.call.number)
    if unseen and any(map(is_from_node, ledger.run.calls)):
        yield Skipped(
            reason="tool functions are not recorded in Node, so a cut that left no sign is invisible",
            help="have each tool's result state its total; or try the pipeline with `unsilent smoke -- node app.js`",
            steps=tuple(sorted({step for steps in unseen.values() for step in steps})),
        )
        return
    for tool, steps in unseen.items():
        yield Skipped(
            reason=f"the model asked for {tool}, and no function of that name was seen to return, "
            "so a cut that left no sign is invisible",
            help=f"in Python, name the function: --watch {tool}=module:function, or mark it with @unsilent.tool",
            steps=tuple(dict.fromkeys(steps)),
        )


def _cannot_tell(ledger: Ledger) -> Iterator[Skipped]:
    yield from only_told(ledger)
    has_tool_steps = any(step.kind == "tool" or is_told(step) for step in ledger.run.steps)
    if any(call.lane for call in ledger.run.calls):
        yield from _unseen_tools(ledger)
    elif not has_tool_steps and any(task.results for task in ledger.tasks):
        yield Skipped(
            reason="what the tools returned is not recorded, so a cut that left no sign is invisible",
            help="trace the tool calls too, as OTLP spans with their output",
        )
    if unsure := {found.source.step.number for found in ledger.deliveries if not found.first.certain}:
        yield Skipped(
            reason="no value sets the records apart, and the request has no rows to compare them with",
            help="give each record an id, and keep it in the prompt",
            steps=tuple(sorted(unsure)),
        )
