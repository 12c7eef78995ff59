"""Code was changed and run again and again, and raised the same exception each time.

## What it finds

Four or more runs that end in one exception with one message, each after an edit or with a command not tried before. So
the fixes were not touching the cause. The series ends when a command that raised it works. An exception with no message
does not count.

## Severity

Warning if the agent never got past it. Otherwise a note.

## What to do

Read the frame that raises, before the next edit. Tell the agent to stop and form a new idea when an error survives two
fixes.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import cited
from unsilent.rules.loop._repeats import key_of
from unsilent.story import Action, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.status.ties import has_failed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head

_ENOUGH = 4
_TAIL = 6000
_EXCEPTION = compiled(
    r"(?m)^(?:E {2,20}|Uncaught |Caused by: |Exception in thread \S{1,40} | {0,8})"
    r"((?:[\w.]{0,200}(?:Error|Exception|DoesNotExist)(?: \[\w+\])?|[a-z_][\w.]{0,200}\.[A-Z]\w{1,60}"
    r"|panic|error\[\w+\]): \S.*)"
)
_ADDRESS = compiled(r"0x[0-9a-f]+|/tmp\w+")


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        if series := [(calls, is_past) for calls, is_past in _series(story) if len(calls) >= _ENOUGH]:
            yield _finding(story, *max(series, key=lambda found: (not found[1], len(found[0]))))


def _exception(action: Action) -> str:
    found = _EXCEPTION.findall(outcome_of(action).text[-_TAIL:]) if has_failed(action) else []
    return _ADDRESS.sub("", found[-1]).strip() if found else ""


def _what_ran(action: Action) -> object:
    """The last program of a line, without what set it up. Code that is given inline is new each time, but one job."""
    commands = [command for command in effect_of(action).commands if not command.is_piped]
    return (action.tool, *(commands[-1].operands[:2] if commands and not commands[-1].has_flag("ce") else ()))


def _series(story: Story) -> Iterator[tuple[list[Action], bool]]:
    series: dict[str, list[Action]] = {}
    raised_by: dict[object, set[str]] = {}
    tried: set[object] = set()
    edited_at = -1
    for action in story.actions:
        effect = effect_of(action)
        edited_at = action.position if effect.kind == "edit" else edited_at
        if not effect.runs or action.result is None:
            continue
        if exception := action.fact(_exception):
            calls = series.setdefault(exception, [])
            if not calls or edited_at > calls[-1].position or (exception, key_of(action)) not in tried:
                calls.append(action)
            tried.add((exception, key_of(action)))
            raised_by.setdefault(_what_ran(action), set()).add(exception)
        elif raised_by and not has_failed(action):
            yield from ((series.pop(past, []), True) for past in sorted(raised_by.pop(_what_ran(action), ())))
    runs = [action for action in story.actions if effect_of(action).runs and action.result] if series else []
    latest = {_what_ran(action): action for action in runs}
    for exception, calls in series.items():
        yield calls, latest.get(_what_ran(calls[-1]), calls[-1]).fact(_exception) != exception


def _finding(story: Story, calls: list[Action], is_past: bool) -> Finding:
    first, exception = calls[0], calls[0].fact(_exception)
    name = head(exception.partition(":")[0].rpartition(".")[2], 40)
    between = story.moments[first.position + 1 : calls[-1].position + 1]
    edits = sum(isinstance(moment, Action) and effect_of(moment).kind == "edit" for moment in between)
    return Finding(
        severity="note" if is_past else "warning",
        layer="model",
        step=first.step.number,
        line=first.step.line,
        message=f"{len(calls):,} runs raised the same {name}" + ", and the agent never got past it" * (not is_past),
        cause=head(exception, 160) + (f"; {counted(edits, 'edit')} in between did not change it" if edits else ""),
        help="have the agent read the frame that raises, and rethink when an error survives two fixes",
        tool=first.tool or None,
        evidence=cited(calls, exception),
    )
