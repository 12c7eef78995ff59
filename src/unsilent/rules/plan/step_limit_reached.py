"""The agent used up its steps before it had finished.

## What it finds

The exception of a framework, such as `GraphRecursionError` or `MaxTurnsExceeded`; the words that a framework puts in
place of an answer, such as "Agent stopped due to iteration limit"; and a run that ends on a tool call after a round
number of model calls. It says what the steps were spent on. The words are in `data/plans.toml`.

## Severity

Error, or a note if a model then answered. Warning when a framework forced an answer, or when only the ending shows the
limit. That is a note too where the agent may just have been at work when the recording was read.

## What to do

Look at what the steps were spent on before you raise the limit. If one call repeats or keeps failing, more steps will
not help.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity, Step
from unsilent.rules._calls import point_at
from unsilent.rules.plan._limits import LimitReached, limit_reached
from unsilent.story import Action, stories_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import counted, head, listed
from unsilent.threads import reply_of

_MIN_REPEATS = 3


def check(ledger: Ledger) -> Iterator[Finding]:
    if not (limit := limit_reached(ledger)):
        return
    calls, actions = _spent(ledger, limit)
    repeated = _most_repeated(actions)
    setting = limit.setting or "the step limit"
    if limit.words:
        message = "the agent reached its step limit" + (f" of {limit.value:,}" if limit.value else "")
    else:
        message = f"the run stops after exactly {len(calls):,} model calls, with the agent still at work"
    help = f"raise {setting} if these calls were all needed, or give tools that do more at once"
    if repeated:
        help = f"find out why {repeated[0].tool} gets the model no further; raising {setting} will not help"
    yield Finding(
        severity=_severity(ledger, limit, calls),
        layer="orchestration",
        step=limit.step.number,
        line=limit.step.line,
        message=message,
        cause=_spent_on(calls, actions, repeated),
        help=help,
        tool=repeated[0].tool if repeated else None,
        evidence=(
            *([point_at(limit.step, limit.path, head(limit.words, 200))] if limit.words else []),
            *(action.call_evidence() for action in repeated[:1] + repeated[-1:] or actions[-1:] * (not limit.words)),
        ),
    )


def _spent(ledger: Ledger, limit: LimitReached) -> tuple[list[Step], list[Action]]:
    """A span that ends in the limit starts before its calls; anything else comes after them."""
    end = limit.step.ended if limit.step.kind in ("span", "node") else None
    before = [
        call
        for call in ledger.run.calls
        if ((call.started or 0) <= end if end else call.number <= limit.step.number)
        and (call is not limit.step or not limit.words)
    ]
    last = next((call for call in reversed(before) if (reply := reply_of(call)) and reply.tool_calls), None)
    tasks = [task for task in ledger.thread_of(last).tasks if last in task.calls] if last else []
    calls = tasks[0].calls if tasks and len(tasks[0].calls) > 1 else before
    spent = {call for call in calls if not call.failure}.intersection(before)
    actions = [action for story in stories_of(ledger) for action in story.actions if action.asked_at in spent]
    return [call for call in calls if call in spent], actions


def _most_repeated(actions: Sequence[Action]) -> list[Action]:
    """The calls that took half of the steps or more, and were all alike or all failed."""
    groups: dict[tuple[str, str], list[Action]] = {}
    for action in actions:
        state = outcome_of(action).state
        groups.setdefault((action.tool, state if state in ("error", "empty") else action.arguments), []).append(action)
    largest = max(groups.values(), key=len, default=[])
    return largest if len(largest) >= _MIN_REPEATS and 2 * len(largest) >= len(actions) else []


def _spent_on(calls: Sequence[Step], actions: Sequence[Action], repeated: Sequence[Action]) -> str:
    tools = Counter(action.tool or "a tool" for action in actions)
    uses = [f"{tool} ({counted(count, 'time')})" for tool, count in tools.most_common(3)]
    uses += [counted(len(tools) - 3, "more tool")] if len(tools) > 3 else []
    words = f"{counted(len(calls), 'model call')} went on {listed(uses) or 'no recorded tool call'}"
    if not repeated:
        return words
    outcome = outcome_of(repeated[0])
    how = {"error": f"failed: {outcome.excerpt}", "empty": "found nothing"}.get(outcome.state, "had the same arguments")
    return f"{words}; {len(repeated):,} calls to {repeated[0].tool} {how}"


def _severity(ledger: Ledger, limit: LimitReached, calls: Sequence[Step]) -> Severity:
    if not limit.words:
        return "warning" if limit.is_sure else "note"
    if limit.step.kind == "exception":
        return "error"
    after = (reply_of(call) for call in ledger.run.calls if calls and call.number > calls[-1].number)
    if not any(reply and not reply.tool_calls for reply in after):
        return "error"
    return "note" if limit.path == "error" and limit.setting != "max_steps" else "warning"
