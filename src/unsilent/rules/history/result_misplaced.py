"""A call was answered with the result of another call.

## What it finds

The model asked for several calls in one reply, and the message that answers one of them holds what another returned.
It needs the tool calls in the recording, each with the call's id or its arguments.

## Severity

Error: the model takes one call's data for another's, and nothing tells it so.

## What to do

Keep each result together with its call's id. Do not pair them by position when the calls finish in any order, or
through a variable that all the calls share.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding
from unsilent.story import Action, stories_of
from unsilent.text.folding import fold
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.phrasing import counted, head

_MIN_BYTES = 8
"""Shorter results, such as `ok` or `true`, are also what a program writes in place of any result."""
_LONGEST_STOCK_REPLY = 80
"""One tool may return the very words that the program writes for another's `null`."""


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        for _, replied in groupby(story.actions, lambda action: action.asked_at):
            if found := _misplaced(list(replied)):
                yield _finding(found)
                return


def _misplaced(actions: Sequence[Action]) -> list[tuple[Action, Action]]:
    """Each call that got another's result, with that other."""
    if len(actions) < 2 or all(action.ran is None or action.shown == action.ran.output for action in actions):
        return []
    if len({action.call_id for action in actions}) < len(actions):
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


def _finding(found: Sequence[tuple[Action, Action]]) -> Finding:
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
        severity="error",
        layer="orchestration",
        step=request.number,
        line=request.line,
        message=f"{_call(action)} was answered with the result of {_call(owner)}",
        cause=cause,
        help=help,
        tool=action.tool,
        evidence=(action.evidence(action.step.output or ""), owner.evidence(owner.step.output or ""), sent),
    )
