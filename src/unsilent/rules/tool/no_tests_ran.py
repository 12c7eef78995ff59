"""A test command ran no tests.

## What it finds

A test run whose summary shows that nothing was collected, or that every test was skipped or deselected. Many runners
then exit with 0, or print `OK`. The finding names the filter, path or directory that chose the tests.

## Severity

Warning when no tests ran afterwards either, the run ends there, and the model did not say so. Otherwise a note.

## What to do

Check the path, the filter and the working directory. Make an empty run fail: drop `--passWithNoTests`, and do not pipe
the runner into a command that hides its exit code.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import Action, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.test_runs import TestRun, test_run_of
from unsilent.text.phrasing import head, listed

_MAX_CITED = 10


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        runs = [(action, run) for action in story.actions if (run := test_run_of(action))]
        if empty := [(action, run) for action, run in runs if run.state == "none"]:
            yield _finding(story, empty, [action for action, run in runs if run.state in ("green", "red")])


def _finding(story: Story, empty: list[tuple[Action, TestRun]], real: list[Action]) -> Finding:
    action, run = empty[-1]
    sequel, code = sequel_of(story), outcome_of(action).exit_code
    mended = next((other for other in real if other.position > action.position), None)
    has_sibling = any(other.asked_at is action.asked_at for other in real)
    is_last = not mended and not has_sibling and sequel.ends_on(action)
    after = f"step {mended.step.number} did run tests" if mended else "no tests ran after it"
    again = f"; {len(empty):,} test commands ran nothing" if len(empty) > 1 else ""
    exit_code = " with exit code 0" if code == 0 else ""
    return Finding(
        severity="warning" if is_last and not sequel.lets_on(action) else "note",
        layer="tool",
        step=action.step.number,
        line=action.step.line,
        message="the test command ran no tests",
        cause=f"it printed `{head(run.excerpt)}`{exit_code}; {_reason(action, run)}; {after}{again}",
        help="check the path, the filter and the working directory, and make a run of no tests fail",
        tool=action.tool,
        evidence=(
            action.evidence(run.excerpt),
            action.call_evidence(),
            *(other.evidence(its.excerpt) for other, its in empty[-_MAX_CITED:-1]),
        ),
    )


def _reason(action: Action, run: TestRun) -> str:
    folder = next((command.folder for command in reversed(effect_of(action).commands) if command.folder), "")
    place = f" in `{head(folder)}`" if folder else ""
    filters = [target for target in run.targets if target.startswith("-")]
    if not filters and any(word in run.excerpt.lower() for word in ("skip", "ignored", "pending", "跳过")):
        return "every test was skipped"
    if named := [f"`{head(target)}`" for target in (filters or run.targets)[:3]]:
        what = "the filter " if filters else ""
        return f"{what}{listed(named)} probably {'matches' if len(named) == 1 else 'match'} no test{place}"
    return f"the runner found none{place or ' in the working directory'}"
