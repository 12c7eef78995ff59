"""The model was sent an object's name, and not its content.

## What it finds

A result that is little but what a language prints for an object it cannot show: `<coroutine object ...>`,
`<app.Order object at 0x...>`, `<Response [200]>`, `[object Object]`, `[object Promise]`, `undefined`, Node's `[Array]`,
`com.shop.Order@1b6d3586` or the name of a .NET collection. What the model's own code or commands print is left alone,
and so are errors, files, a debugger's answers and a text that speaks of such a name.

Also, as notes: rows that all hold their own keys as values, `{"id": "id", "name": "name"}`, and a result that was
encoded as JSON three times or more.

## Severity

A warning, unless the name may be harmless or may be what another program printed or stored. It is a note:

- for a tool that changes or draws something; but not for a coroutine, which has then never run
- for one Python object from a tool that is no look-up, which may be a handle to what it started
- for `<Response [200]>`, whose status may be all that was wanted
- when the reply repeats the name, or a number that came with it
- for `undefined`, unless a look-up returned it and the reply does not take it for "there is none"
- for one `[object Object]` inside a text or a record, and for one Java name that is not of what the tool is named for
- when the tool shows logs, a page or a cache, and when the question or the reply is about software

The last two do not hold when the recording shows that the tool returned something else.

## What to do

Await the call, or read the iterator or the response. Then turn the data into JSON, with no fallback to `str`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity
from unsilent.rules.loss._shortfalls import once_per_tool
from unsilent.rules.tool._misserialised import misserialised
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import Action, Story, stories_of
from unsilent.story.effects import effect_of, name_parts
from unsilent.story.results import outcome_of
from unsilent.story.results.words import is_named
from unsilent.story.statements import strings_in
from unsilent.story.wording import phrases, plain
from unsilent.story.wrapping import unwrapped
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
_NONE = compiled(r"(?a)\b(?:no|not|none|nothing|never)\b|n't|[没无未]")
_TALK = 2_000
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
    yield from once_per_tool(
        found for story in stories_of(ledger) for action in story.actions if (found := misserialised(story, action))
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
    if name in said or (name == "undefined" and _NONE.search(plain(said))):
        return True
    return len(_NAME.findall(shown)) == 1 and not numbers.isdisjoint(_NUMBER.findall(said))


def _may_be_the_data(story: Story, action: Action, name: str) -> bool:
    """The name may be what another program printed or stored, and just what the tool was to show."""
    returned = action.ran.output if action.ran else None
    if (returned and not _NAME.search(returned)) or (name.startswith("<coroutine") and name == action.shown):
        return False
    if is_named(action.tool, "raw_views") or "selector" in action.args:
        return True
    shown = (action.shown or "").strip()
    is_one = len(_NAME.findall(shown)) == 1
    if name.startswith("[object ") and name != "[object Promise]":
        # `JSON.stringify` never writes this name, so a record had it before.
        is_in_a_record = any(map(str.isalpha, _NAME.sub("", "".join(strings_in(unwrapped(action).data)))))
        if is_in_a_record or (is_one and unwrapped(action).text.strip() != "[object Object]"):
            return True
    if is_one and "@" in name and set(name_parts(name.rpartition(".")[2])).isdisjoint(name_parts(action.tool)):
        return True
    talk = [story.asked_before(action), *(reply.text for reply in sequel_of(story).replies_to(action))]
    return any(phrases("inputs", "about_software").search(plain(text[:_TALK])) for text in talk)


def _may_be_a_receipt(action: Action, name: str) -> bool:
    """What a function that only does something returns: nothing, or the timer or the session that it started."""
    is_instance = name.startswith("<") and not name.startswith(_UNAWAITED + _UNREAD)
    return name == "undefined" or (is_instance and len(_NAME.findall(action.shown or "")) == 1)


def _severity(story: Story, action: Action, name: str) -> Severity:
    kind = effect_of(action).kind
    if (kind != "read" and _may_be_a_receipt(action, name)) or name.startswith("<Response"):
        return "note"
    acts = kind in ("write", "edit", "finish", "idle") or is_named(action.tool, "drawing")
    if acts and not name.startswith("<coroutine"):
        return "note"
    return "note" if _is_taken_up(story, action, name) or _may_be_the_data(story, action, name) else "warning"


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
    step = action.arrival.call if action.arrival else action.step
    return Finding(
        severity=_severity(story, action, name),
        layer="orchestration",
        step=step.number,
        line=step.line,
        message=f"the model was sent `{head(name, 60)}` in place of the result of {action.tool or 'a tool'}",
        cause=cause,
        help=help,
        tool=action.tool or None,
        evidence=(action.evidence(action.shown or ""),),
    )
