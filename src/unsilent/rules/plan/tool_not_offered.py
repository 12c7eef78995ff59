"""The model called a tool that its request did not offer.

## What it finds

A call whose name is not among the request's tools, or, where those are not recorded, one that was answered with
"unknown tool". It gives the nearest name that was offered, and says where the prompt mentions the missing one.

A call that worked all the same is not reported, since tools may be loaded later or listed in the prompt.

## Severity

Error when the program failed on it. A note when the model then called another tool that worked, or when nothing shows
what became of the call. Otherwise a warning.

## What to do

Make the prompt and the list of tools agree. Answer an unknown name with an error that lists the tools.
"""

from collections.abc import Iterator, Sequence

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Severity
from unsilent.plans import near_name
from unsilent.rules._calls import grouped, request_of
from unsilent.rules.plan._failures import cited_failures, crash_on, failures_after, naming
from unsilent.rules.tool._sequel import is_work
from unsilent.story import Action, Given, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import counted, first_few, head
from unsilent.threads import is_told, reply_of

_MAX_NAMES = 10
_ERROR_CHARS = 300


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        unknown = grouped(filter(_is_unknown, story.actions), lambda action: action.tool)
        for actions in unknown[:_MAX_NAMES]:
            yield _finding(ledger, story, actions, others=len(unknown[_MAX_NAMES:]))


def _offered(action: Action) -> list[str]:
    return [tool.name for tool in request_of(action.asked_at).tools]


def _is_unknown(action: Action) -> bool:
    offered, reply = _offered(action), reply_of(action.asked_at)
    if not action.by_model or not action.tool or action.tool in offered:
        return False
    outcome = outcome_of(action)
    if action.tool in outcome.text[:_ERROR_CHARS] and effect_of(action).command == "":
        kind = kind_of_error(outcome.text[:_ERROR_CHARS]) if outcome.state == "error" or offered else None
        if kind and kind.name == "unknown-tool":
            return True
    is_in_reply = reply is not None and any(wish.name == action.tool for wish in reply.tool_calls)
    if not (offered and is_in_reply) or is_told(action.asked_at) or action.tool.endswith("_call"):
        return False
    # A group of tools, or a search for them, offers more names than the list has.
    if any(f'"{action.tool}"' in tool.definition for tool in request_of(action.asked_at).tools):
        return False
    is_searched = any("tool_search" in name or name == "mcp" for name in offered)
    return not is_searched and (outcome.state == "unknown" or (outcome.state == "error" and action.ran is None))


def _finding(ledger: Ledger, story: Story, actions: Sequence[Action], others: int) -> Finding:
    first, last = actions[0], actions[-1]
    name, offered = head(first.tool), _offered(first)
    near, mention = near_name(first.tool, offered), _mention(story, first)
    failures = [step for step in failures_after(ledger, last.asked_at, naming(last.tool)) if step is not last.ran]
    if not failures and (crash := crash_on(ledger, last)):
        failures = [crash]
    later = [action for action in story.actions if action.position > last.position and action.turn == last.turn]
    worked = [a for a in later if a.asked_at is not last.asked_at and outcome_of(a).state in ("ok", "empty")]
    mended = next((action for action in worked if action.tool == near), None) or next(filter(is_work, worked), None)
    went_on = any(call.number > last.asked_at.number for call in ledger.run.calls)
    severity: Severity = "warning"
    if mended:
        severity = "note"
    elif failures and not went_on:
        severity = "error"
    elif last.result is None and not last.asked_at.endpoint.protocol:
        severity = "note"
    instead = f"it offered {first_few(offered, 5)}" if offered else "the program did not know it"
    facts = [
        f"the nearest is {near}" if near else instead,
        mention[0] if mention else "",
        f"it was called {len(actions):,} times" if actions[1:] else "",
        f"the model then called {mended.tool}" if mended else "",
        f"the run has {counted(others, 'more unknown name')}, not listed" if others else "",
    ]
    evidence = [*([mention[1]] if mention else []), *(a.call_evidence() for a in (first, last))]
    evidence += [action.evidence(action.result) for action in (first, last) if action.result]
    return Finding(
        severity=severity,
        layer="orchestration",
        step=first.asked_at.number,
        line=first.asked_at.line,
        message=f"the model called {name}, which it was not offered",
        cause="; ".join(filter(None, facts)),
        help=f"offer {name}, or take its name out of the prompt"
        if mention
        else "answer an unknown name with an error that lists the tools, so that the model can try again",
        tool=first.tool,
        evidence=tuple(dict.fromkeys([*evidence, *cited_failures(failures, last.asked_at)])),
    )


def _mention(story: Story, action: Action) -> tuple[str, Evidence] | None:
    """A name that is one plain word stands in many sentences by chance, so it counts only in quotes."""
    pattern = naming(action.tool)
    is_plain = action.tool.isascii() and action.tool.isalpha() and action.tool[1:].islower()
    for moment in story.moments[: action.position]:
        for found in pattern.finditer(moment.text) if isinstance(moment, Given) else ():
            around = found.string[max(0, found.start() - 60) : found.end() + 60]
            if not is_plain or found.string.startswith(("`", "'", '"', "(", " tool"), found.end()):
                who = "the user" if isinstance(moment, Given) and moment.by_user else "the prompt"
                return f"{who} mentions it, in {moment.path} of step {moment.step.number}", moment.evidence(around)
    return None
