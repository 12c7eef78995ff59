"""Values that the same call, made again, no longer returns."""

import re
from collections.abc import Iterator
from typing import Any

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Story
from unsilent.story.results import outcome_of
from unsilent.story.revisions.revision import Revision, Said
from unsilent.story.revisions.values import Value, as_text, says, values_in
from unsilent.text.folding import shared_prefix
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

MAX_CHARS = 50_000
_MAX_TEXT_CHARS = 400
_MAX_VALUE_CHARS = 60
_MAX_CHANGES = 12
"""More than this is another result, and not a newer one."""
_MAX_DEPTH = 8
_STAMP = compiled(r"\d\d:\d\d:\d\d|\dT\d\d:|^1\d{9,12}(?:\.\d+)?$|^[0-9a-f-]{24,}$")
_NAMING = compiled(r"(?i)(?:^|_|(?<=[a-z])(?=I))(?:id|sku|name|number|code|key|symbol)$|[编单]号$|名称$")
_WORD_BREAK = compiled(r"(?<=[a-z])(?=[A-Z])|[_-]")
_Change = tuple[str, Value, Value]


def refreshes_in(story: Story) -> Iterator[Revision]:
    """Not of files and commands: to change those and look again is the whole of a coding agent's work."""
    latest: dict[tuple[str, str], Action] = {}
    for action in story.actions:
        if action.shown is None or len(action.shown) > MAX_CHARS:
            continue
        effect = effect_of(action)
        if effect.kind not in ("read", "unknown") or effect.command or effect.reads or effect.runs:
            continue
        key = action.tool, repr(sorted(action.args.items())) if action.args else action.arguments.strip("{} ")
        before, latest[key] = latest.get(key), action
        if before is None or before.shown == action.shown:
            continue
        if outcome_of(action).state != "ok":
            latest[key] = before
        elif outcome_of(before).state == "ok":
            changes = list(_changes(outcome_of(before).text, outcome_of(action).text))
            is_expected = before.turn == action.turn or _wrote_between(story, before, action)
            for field, old, new in changes if len(changes) <= _MAX_CHANGES else ():
                said = [
                    Said(at, value, f"{field}: {value.text}".lstrip(": "))
                    for at, value in ((before, old), (action, new))
                ]
                yield Revision(by="tool", old=said[0], new=said[1], field=field, is_expected=is_expected)


def _wrote_between(story: Story, first: Action, last: Action) -> bool:
    between = story.moments[first.position : last.position]
    return any(isinstance(moment, Action) and effect_of(moment).kind in ("write", "edit") for moment in between)


def _changes(before: str, after: str) -> Iterator[_Change]:
    old, new = parsed(before), parsed(after)
    if isinstance(old, dict | list) and isinstance(new, dict | list):
        yield from _in_trees("", old, new, _MAX_DEPTH)
    elif before.count("\n") == after.count("\n"):
        for one, other in zip(before.split("\n"), after.split("\n"), strict=True):
            yield from _in_lines(one, other) if one != other else ()


def _in_trees(name: str, old: Any, new: Any, depth: int) -> Iterator[_Change]:
    if old == new or not depth or says(_WORD_BREAK.sub(" ", name), "volatile"):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        if _identity(old) == _identity(new):
            yield from (found for key in old if key in new for found in _in_trees(key, old[key], new[key], depth - 1))
    elif isinstance(old, list) and isinstance(new, list):
        earlier, later = ({_identity(item): item for item in items} for items in (old, new))
        if len(earlier) == len(old) and len(later) == len(new):
            for key in (key for key in earlier if key in later and isinstance(earlier[key], dict)):
                yield from _in_trees(name, earlier[key], later[key], depth - 1)
    elif isinstance(old, str | int | float) and isinstance(new, str | int | float):
        one, other = _value(old), _value(new)
        if one and other and one.key != other.key:
            yield name, one, other
        elif isinstance(old, str) and isinstance(new, str) and not (one or other):
            yield from _in_lines(old, new)


def _identity(item: Any) -> str:
    names = (key for key in item if _NAMING.search(key)) if isinstance(item, dict) else ()
    return next((str(item[key]) for key in names if not says(_WORD_BREAK.sub(" ", key), "volatile")), "")


def _value(leaf: str | float) -> Value | None:
    text = str(leaf).strip()
    if not text or len(text) > _MAX_VALUE_CHARS or _STAMP.search(text):
        return None
    if isinstance(leaf, bool):
        return Value("flag", text, text.lower())
    whole = [value for value in values_in(text.lstrip("-")) if len(value.text) >= len(text) - 1]
    return _loosened(whole[0]) if whole else as_text(text)


def _loosened(value: Value) -> Value:
    """A reply may add a currency or a unit to a figure, or leave it out."""
    is_figure = value.kind.startswith(("count", "money", "percent")) or value.kind == "number"
    return Value("figure", value.key, value.text) if is_figure else value


def _in_lines(old: str, new: str) -> Iterator[_Change]:
    """The same words around other values."""
    if max(len(old), len(new)) > _MAX_TEXT_CHARS or _STAMP.search(old) or says(old, "volatile"):
        return
    values = values_in(old), values_in(new)
    if values[0] and len(values[0]) == len(values[1]) and _frame(old) == _frame(new):
        pairs = zip(*values, strict=True)
        yield from (("", _loosened(one), _loosened(other)) for one, other in pairs if one.key != other.key)
    elif label := re.match(r".{1,80}(?:[:：]| is |[是为])", old[: shared_prefix(old, new)]):
        one, other = (_value(line[label.end() :].rstrip(".。")) for line in (old, new))
        if one and other and max(len(one.text.split()), len(other.text.split())) <= 3:
            yield label[0].rstrip(":： "), one, other


def _frame(line: str) -> str:
    for value in reversed(values_in(line)):
        line = line[: value.start] + line[value.end :]
    return line
