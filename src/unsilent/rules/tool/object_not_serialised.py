"""The model was sent an object's name, and not its content.

## What it finds

A result that is little but what a language prints for an object it cannot show: `<coroutine object ...>`,
`<app.Order object at 0x...>`, `<Response [200]>`, `[object Object]`, `[object Promise]`, `undefined`, Node's `[Array]`,
`com.shop.Order@1b6d3586` or the name of a .NET collection. What the model's own code or commands print is left alone,
and so are errors and files.

## Severity

Warning. A note for a tool that changes something, since its result may not matter; but not if that is a coroutine,
which has then never run.

## What to do

Await the call, or read the iterator or the response. Then turn the data into JSON, with no fallback to `str`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loss._shortfalls import once_per_tool
from unsilent.story import Action, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_SIGNS = ("object", "<Response [", "@", "System.", "undefined", "[Array]", "[Object]")
_NAME = compiled(
    r"<(?:[\w.<>]{1,120} object|(?:coroutine|generator|async_generator) object [\w.<>]{1,120}) at 0x[0-9a-fA-F]{6,16}>"
    r"|<Response \[2\d\d[ A-Za-z]{0,30}\]>|\[object [A-Z]\w{2,30}\]|\Aundefined\Z|(?<= )\[(?:Array|Object)\](?=,?\s)"
    r"|\b(?:[a-z]\w{0,30}\.){2,8}[A-Z][\w$]{0,60};?@[0-9a-f]{6,8}\b(?![.-])"
    r"|System\.(?:Collections|Linq|Threading\.Tasks)\.[\w.+]{1,80}`\d\[[\w.,`\[\]]{1,200}\]"
)
_OPENING = 300
_MAX_OTHER_LETTERS = 40
_UNAWAITED = ("<coroutine", "[object Promise]", "System.Threading")
_UNREAD = ("<generator", "<async_generator", "<map ", "<filter ", "<zip ", "<itertools.", "System.Linq")


def check(ledger: Ledger) -> Iterator[Finding]:
    actions = (action for story in stories_of(ledger) for action in story.actions)
    yield from once_per_tool(
        _finding(action, name) for action in actions if (name := _name_in(action)) and _is_meant_as_data(ledger, action)
    )


def _name_in(action: Action) -> str:
    opening = (action.shown or "")[:_OPENING]
    found = _NAME.search(opening) if any(sign in opening for sign in _SIGNS) else None
    return found[0] if found and sum(map(str.isalnum, _NAME.sub("", action.shown or ""))) <= _MAX_OTHER_LETTERS else ""


def _is_meant_as_data(ledger: Ledger, action: Action) -> bool:
    effect = effect_of(action)
    if effect.runs or effect.command or effect.reads or "(" in action.arguments or outcome_of(action).state == "error":
        return False
    # Where the tool's own records are known, `records-dropped` counts them.
    return not any(found.source.step is action.ran and found.severity != "note" for found in ledger.shortfalls)


def _finding(action: Action, name: str) -> Finding:
    if name.startswith(_UNAWAITED):
        cause, help = "the call was not awaited", "await the tool before its result is turned into text"
    elif name.startswith(_UNREAD):
        cause, help = "the iterator was never read", "make a list of it, and send that as JSON"
    elif name.startswith("<Response"):
        cause, help = "the response's body was never read", "return its `.text` or `.json()`"
    elif name == "undefined":
        cause, help = "there was no value", "look for a missing `return` or `await`, or a field by another name"
    else:
        cause, help = "an object was printed that has no text of its own", "send its fields as JSON"
    may_not_matter = effect_of(action).kind in ("write", "edit", "finish", "idle") and not name.startswith("<coroutine")
    step = action.arrival.call if action.arrival else action.step
    return Finding(
        severity="note" if may_not_matter else "warning",
        layer="orchestration",
        step=step.number,
        line=step.line,
        message=f"the model was sent `{head(name, 60)}` in place of the result of {action.tool or 'a tool'}",
        cause=cause,
        help=help,
        tool=action.tool or None,
        evidence=(action.evidence(action.shown or ""),),
    )
