"""The model made the same call again and again, and got the same result or error.

## What it finds

One call with the same arguments that gave the same result three times, or the same error twice, while nothing happened
that could have changed it. Thinking in between does not count as something, nor do the other calls of a cycle. A failed
run of code, or an error that may pass such as a time-out, must come three times.

These are no loop: polling a job that says it is under way, or whose answer then changes; a call after a wait, an edit
or any other write; a look-up after the user has spoken again; a retry that the user asked for, or that the program
made.

## Severity

Warning.

## What to do

Make the tool say why it has no better answer, and what to try instead. In the agent's loop, stop or step in when a call
and its result come a second time.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import cited, named
from unsilent.rules.loop._refusals import refused_writes
from unsilent.rules.loop._repeats import key_of, stuck_calls
from unsilent.story import Action, Story, stories_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import counted, listed

_PART_OF_GUESSING = 4
_HELP = {
    "error": "make the error say what to change, and stop the agent when a failed call comes again unchanged",
    "empty": "make the tool say why it has nothing, or fail; stop the agent when a call and its result come again",
}


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        yield from map(_finding, _loops(story))


def _loops(story: Story) -> list[list[list[Action]]]:
    """The calls of one cycle are one loop, and so is a call that gets stuck again later."""
    stuck = stuck_calls(story)
    refused = {call for calls in (refused_writes(story) if stuck else ()) for call in calls}
    loops: list[list[list[Action]]] = []
    by_call: dict[object, list[list[Action]]] = {}
    latest: list[list[Action]] = []
    end = -1
    for calls in stuck:
        if calls[0] in refused and len(calls) <= _PART_OF_GUESSING:
            continue  # write-refused tells it
        latest = by_call.get(key_of(calls[0])) or (latest if calls[0].position < end else [])
        if not latest:
            loops.append(latest)
        latest.append(calls)
        by_call[key_of(calls[0])], end = latest, max(end, calls[-1].position)
    return loops


def _finding(loop: list[list[Action]]) -> Finding:
    calls = max(loop, key=lambda calls: (outcome_of(calls[0]).state == "error", len(calls)))
    first, outcome = calls[0], outcome_of(calls[0])
    what = {"error": "error", "empty": "empty result"}.get(outcome.state, "result")
    cause = f"each time: {outcome.excerpt}" if outcome.excerpt else "each time it returned nothing"
    if others := [*dict.fromkeys(named(other[0]) for other in loop if key_of(other[0]) != key_of(first))]:
        rest = [counted(len(others) - 3, "more call")] if len(others) > 3 else []
        cause += f"; it took turns with {listed(others[:3] + rest)}"
    every = sorted((call for streak in loop for call in streak), key=lambda call: call.position)
    return Finding(
        severity="warning",
        layer="tool" if outcome.state == "empty" else "model",
        step=calls[1].asked_at.number,
        line=calls[1].asked_at.line,
        message=f"{named(first)} was called {len(calls):,} times with the same arguments and the same {what}",
        cause=cause,
        help=_HELP.get(outcome.state, "check that the result reaches the model, and stop it when a call comes again"),
        tool=first.tool or None,
        evidence=cited(every),
    )
