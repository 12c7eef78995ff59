"""One write was refused again and again for one reason, while the model varied its arguments.

## What it finds

Three or more calls of a tool that changes something, aimed at one record or file, with at least two sets of arguments
and the same error apart from its figures and names. The model was guessing. Errors that may pass, such as time-outs, do
not count, and a success starts the count again.

## Severity

Warning.

## What to do

Make the error name the field that is wrong and the value that would do, or give the model a tool that works the value
out. After two refusals, have it ask the user.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules._calls import grouped
from unsilent.rules.loop._citing import cited, named
from unsilent.rules.loop._refusals import refused_writes
from unsilent.story import Action, stories_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import head, listed


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        yield from map(_finding, grouped(refused_writes(story), lambda calls: calls[0].tool))


def _finding(groups: list[list[Action]]) -> Finding:
    calls = max(groups, key=len)
    first = calls[0]
    names = dict.fromkeys(name for call in calls for name in call.args)
    varied = [head(name, 30) for name in names if any(call.args.get(name) != first.args.get(name) for call in calls)]
    return Finding(
        severity="warning",
        layer="model",
        step=first.step.number,
        line=first.step.line,
        message=f"{named(first)} was refused {len(calls):,} times for one reason, with varying arguments",
        cause=f"the first time: {outcome_of(first).excerpt}; the model varied {listed(varied[:4]) or 'its input'}",
        help="make the error say which value would do, and have the agent ask the user after two refusals",
        tool=first.tool or None,
        evidence=cited([call for group in groups for call in group]),
    )
