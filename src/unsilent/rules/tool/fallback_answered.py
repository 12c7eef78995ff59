"""A guarded tool failed, and its fallback answered in its place.

## What it finds

A result that `guards.tool` marked as a fallback. There is one note for each tool. An answer that hides the fallback is
left to `fallback-not-disclosed`.

## Severity

Note.

## What to do

Nothing, if it is rare. Otherwise mend the service: `unsilent show` has each attempt's error.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.story import Action, stories_of
from unsilent.story.fallbacks import MarkedFallback, fallback_of

_MAX_CITED = 10


def check(ledger: Ledger) -> Iterator[Finding]:
    by_tool: dict[str, list[tuple[Action, MarkedFallback]]] = {}
    for action in (action for story in stories_of(ledger) for action in story.actions):
        if mark := fallback_of(action):
            by_tool.setdefault(action.tool, []).append((action, mark))
    for tool, calls in by_tool.items():
        action, mark = calls[0]
        times = f" in {len(calls):,} calls" if calls[1:] else ""
        is_hidden = any(other.was_hidden for _, other in calls)
        yield Finding(
            severity="note",
            layer="tool",
            step=action.step.number,
            line=action.step.line,
            message=f"a fallback, {mark.source}, answered for {tool}{times} after it failed ({mark.kind})",
            cause="the model was given the result without its mark" if is_hidden else "",
            help="if this is not rare, mend what the tool calls; `unsilent show` has each attempt's error",
            tool=tool,
            evidence=tuple(call.evidence(its.words) for call, its in calls[:_MAX_CITED]),
        )
