"""The model was sent an object's name, and not its content.

## What it finds

A result that is little but what a language prints for an object it cannot show: `<coroutine object ...>`,
`<app.Order object at 0x...>`, `<Response [200]>`, `[object Object]`, `[object Promise]`, `undefined`, Node's `[Array]`,
`com.shop.Order@1b6d3586` or the name of a .NET collection. What the model's own code or commands print is left alone,
and so are errors, files, a debugger's answers and a text that speaks of such a name.

## Severity

Warning. A note for a tool that changes something, since its result may not matter; but not if that is a coroutine,
which has then never run. A note too when the reply repeats the name, or a number that came with it.

## What to do

Await the call, or read the iterator or the response. Then turn the data into JSON, with no fallback to `str`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loss._shortfalls import once_per_tool
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import Action, Story, stories_of
from unsilent.story.effects import effect_of, name_parts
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
_MAX_BESIDE_ONE, _MAX_BESIDE_MANY = 24, 48
"""Bytes of letters and digits, so that a Chinese character counts as three."""
_NUMBER = compiled(r"(?a)\b\d{1,20}\b")
_INSPECTORS = frozenset({"debug", "debugger", "inspect", "symbol", "variable", "repr"})
_UNAWAITED = ("<coroutine", "[object Promise]", "System.Threading")
_UNREAD = ("<generator", "<async_generator", "<map ", "<filter ", "<zip ", "<itertools.", "System.Linq")


def check(ledger: Ledger) -> Iterator[Finding]:
    yield from once_per_tool(
        _finding(story, action, name)
        for story in stories_of(ledger)
        for action in story.actions
        if (name := _name_in(action)) and name not in action.arguments and _is_meant_as_data(ledger, action)
    )


def _name_in(action: Action) -> str:
    opening = (action.shown or "")[:_OPENING]
    if not (found := _NAME.search(opening) if any(sign in opening for sign in _SIGNS) else None):
        return ""
    rest, names = _NAME.subn("", action.shown or "")
    beside = len("".join(filter(str.isalnum, rest)).encode())
    return found[0] if beside <= (_MAX_BESIDE_ONE if names == 1 else _MAX_BESIDE_MANY) else ""


def _is_meant_as_data(ledger: Ledger, action: Action) -> bool:
    effect = effect_of(action)
    if effect.runs or effect.command or effect.reads or "(" in action.arguments or outcome_of(action).state == "error":
        return False
    if not _INSPECTORS.isdisjoint(name_parts(action.tool)):
        return False
    # Where the tool's own records are known, `records-dropped` counts them.
    return not any(found.source.step is action.ran and found.severity != "note" for found in ledger.shortfalls)


def _is_taken_up(story: Story, action: Action, name: str) -> bool:
    """Then the name was the answer, or stood beside it, or the user has been told."""
    said, shown = " ".join(reply.text for reply in sequel_of(story).replies_to(action)), action.shown or ""
    numbers = set(_NUMBER.findall(shown)) - set(_NUMBER.findall(action.arguments))
    return name in said or (len(_NAME.findall(shown)) == 1 and not numbers.isdisjoint(_NUMBER.findall(said)))


def _finding(story: Story, action: Action, name: str) -> Finding:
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
        severity="note" if may_not_matter or _is_taken_up(story, action, name) else "warning",
        layer="orchestration",
        step=step.number,
        line=step.line,
        message=f"the model was sent `{head(name, 60)}` in place of the result of {action.tool or 'a tool'}",
        cause=cause,
        help=help,
        tool=action.tool or None,
        evidence=(action.evidence(action.shown or ""),),
    )
