"""A call was answered with the result of another call.

## What it finds

The model asked for several calls in one reply, and the message that answers one of them holds what another returned.
It needs the tool calls in the recording, each with the call's id or its arguments.

## Severity

An error: the model takes one call's data for another's, and nothing tells it so. That is proven when results changed
places, when a result names the other call's argument, and when three calls were given one record in place of their own.

Any other copy is a note, since a program may send one on purpose: for a redirect, an alias, an empty result or an
error, or as the last state after several writes.

## What to do

Keep each result together with its call's id. Do not pair them by position when the calls finish in any order, or
through a variable that all the calls share.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Severity
from unsilent.story import Action, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results.words import tells_of_failure
from unsilent.story.statements import strings_in
from unsilent.text.folding import fold
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.phrasing import counted, head

_MIN_BYTES = 8
"""Shorter results, such as `ok` or `true`, are also what a program writes in place of any result."""
_LONGEST_STOCK_REPLY = 80
"""One tool may return the very words that the program writes for another's `null`."""
_MIN_NAME_BYTES = 4


def check(ledger: Ledger) -> Iterator[Finding]:
    yield from sorted(_findings(ledger), key=lambda finding: finding.severity == "note")[:1]


def _findings(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        for _, replied in groupby(story.actions, lambda action: action.asked_at):
            actions = list(replied)
            if found := _misplaced(actions):
                yield _finding(found, _severity(found, actions))


def _misplaced(actions: Sequence[Action]) -> list[tuple[Action, Action]]:
    """Each call that got another's result, with that other."""
    if len(actions) < 2 or all(action.ran is None or action.shown == action.ran.output for action in actions):
        return []
    if len({action.call_id for action in actions}) < len(actions) or _were_rewritten(actions):
        return []
    outputs = {action: fold(action.ran.output or "") for action in actions if action.ran and _is_its_own_step(action)}
    owners = {output: action for action, output in outputs.items() if len(output) >= _MIN_BYTES}
    found, delivered = [], {fold(action.shown or "") for action in outputs}
    for action, output in outputs.items():
        shown = fold(action.shown or "")
        is_named = action.arrival and action.arrival.message.call_id == action.call_id
        if not (is_named and (owner := owners.get(shown))) or _is_a_form_of(shown, output):
            continue
        if action.tool == owner.tool:
            found += [(action, owner)] * (action.args != owner.args)
        elif output in delivered or len(shown) > _LONGEST_STOCK_REPLY:
            found.append((action, owner))
    return found


def _were_rewritten(actions: Sequence[Action]) -> bool:
    """Pages 1 to 3 may run as 0 to 2, and then a step with a call's arguments is not that call's."""
    asked = [action.args for action in actions]
    steps = (action.ran for action in actions if action.ran and not action.ran.call_id)
    return any(parsed(step.input or "") not in asked for step in steps)


def _severity(found: Sequence[tuple[Action, Action]], actions: Sequence[Action]) -> Severity:
    delivered = {fold(action.shown or "") for action in actions}
    if any(_is_elsewhere(action, delivered) for action, _ in found):
        return "error"
    copies = [(action, owner) for action, owner in found if not _may_be_meant(action, owner)]
    is_named = any(_names(owner.step.output or "", owner, but=action) for action, owner in copies)
    overwritten = sum(_texts_in(action) != _texts_in(owner) for action, owner in copies)
    return "error" if is_named or overwritten > 1 else "note"


def _texts_in(action: Action) -> list[str]:
    """The strings of its own result, if that is JSON. Numbers alone may have been rounded to the same."""
    return list(strings_in(parsed(action.step.output or "")))


def _is_elsewhere(action: Action, delivered: set[bytes]) -> bool:
    """Its own result answered another call, so the two changed places."""
    output = fold(action.step.output or "")
    return len(output) >= _MIN_BYTES and output in delivered


def _may_be_meant(action: Action, owner: Action) -> bool:
    own, other = action.step.output or "", owner.step.output or ""
    if effect_of(action).kind == "write" or _form(own) != _form(other) or tells_of_failure(own[:300], acts=False):
        return True
    return _names(own, owner, but=action)


def _names(result: str, call: Action, *, but: Action) -> bool:
    """The result holds an argument that `call` was given and `but` was not."""
    values = map(fold, set(strings_in(call.args)) - set(strings_in(but.args)))
    return any(len(value) >= _MIN_NAME_BYTES and value in fold(result) for value in values)


def _form(text: str) -> object:
    """The fields of an object; else what kind of value it is, and whether it is empty."""
    value = parsed(text)
    if value is None and text.strip() != "null":
        value = text.strip()
    return value.keys() if isinstance(value, dict) else (type(value), bool(value))


def _is_a_form_of(shown: bytes, output: bytes) -> bool:
    """It is a part of it, wraps it, or has its fields in another order."""
    if shown in output or (output and output in shown):
        return True
    return sorted(shown.split()) == sorted(output.split())


def _is_its_own_step(action: Action) -> bool:
    """And not one that was taken for it only by the tool's name."""
    step = action.ran
    if step is None or step.output is None or step.failure or step.gaps:
        return False
    return step.call_id == action.call_id if step.call_id else parsed(step.input or "") == action.args


def _call(action: Action) -> str:
    return head(f"{action.tool}({dumps(action.args) if action.args else action.arguments})", 60)


def _finding(found: Sequence[tuple[Action, Action]], severity: Severity) -> Finding:
    action, owner = found[0]
    assert action.arrival is not None
    request = action.arrival.call
    if len(found) > 1 and all(other is owner for _, other in found):
        cause = f"{counted(len(found) + 1, 'call')} of one reply all got the same result"
        help = "look for a variable that the calls share, or one that is read after the loop over them"
    else:
        cause = f"{counted(len(found), 'call')} of one reply got another's result"
        help = "keep each result with its call's id; do not pair them by the order in which they finish"
    sent = Evidence(step=request.number, line=request.line, path=action.arrival.path, excerpt=head(action.shown or ""))
    return Finding(
        severity=severity,
        layer="orchestration",
        step=request.number,
        line=request.line,
        message=f"{_call(action)} was answered with the result of {_call(owner)}",
        cause=cause,
        help=help,
        tool=action.tool,
        evidence=(action.evidence(action.step.output or ""), owner.evidence(owner.step.output or ""), sent),
    )
