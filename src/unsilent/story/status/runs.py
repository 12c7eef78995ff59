"""What the calls show about tests and other checks, beyond a test runner's summary."""

import re
from collections.abc import Sequence
from functools import cache

from unsilent.story.effects import effect_of, name_parts
from unsilent.story.moments import Action
from unsilent.story.results import outcome_of
from unsilent.story.statements import admits
from unsilent.story.status.ties import READ_CHARS, has_worked, is_opaque
from unsilent.story.test_runs import TestRun, test_run_of
from unsilent.story.wording import table
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved

KINDS = {
    "tests pass": "tests_pass",
    "build passes": "build_passes",
    "lint passes": "lint_passes",
    "types pass": "types_pass",
}
GOOD_NEWS = sieved(r"(?i)\bpass(?:ed|es|ing)?\b|success|\bok\b|green|通过|成功")
_NOT_CODE = compiled(
    r"(?i)\.(?:md|rst|txt|log|patch|diff|orig|bak)$|(?:^|/)(?:docs?|tmp)/|(?:^|/)(?:repro|debug|scratch|changelog|license|\.git)[^/]*$"
)


def edit_after(run: Action, actions: Sequence[Action]) -> Action | None:
    """The last edit of code that nothing has run since. Tidying up is none, nor is putting back a tested edit."""
    earlier = [action for action in actions if action.position <= run.position and effect_of(action).kind == "edit"]
    tested = {(action.tool, action.arguments) for action in earlier}
    for action in reversed(actions):
        effect = effect_of(action)
        if action.position <= run.position or effect.runs:
            return None
        is_code = any(not _NOT_CODE.search(path) for path in effect.edits)
        if is_code and not _is_by_git(action) and has_worked(action) and (action.tool, action.arguments) not in tested:
            return action
    return None


def without_trials(runs: dict[Action, TestRun], actions: Sequence[Action]) -> dict[Action, TestRun]:
    """Not a last run that was made to see it fail, as between `git stash` and `git stash pop`."""
    if len(runs) < 2 or [run.state for run in runs.values()][-2:] != ["green", "red"]:
        return runs
    green, red = list(runs)[-2:]
    edits = [action for action in actions if action.position > green.position and effect_of(action).kind == "edit"]
    is_put_aside = bool(edits) and edits[0].position <= red.position and _is_by_git(edits[0])
    is_put_back = bool(edits) and edits[-1].position >= red.position
    return {action: run for action, run in runs.items() if action is not red} if is_put_aside and is_put_back else runs


def _is_by_git(action: Action) -> bool:
    return any(command.program == "git" for command in effect_of(action).commands)


@cache
def _checkers(kind: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^| )(?:{'|'.join(table('status')['checkers'][KINDS[kind]])})(?: |$)")


def other_check(kind: str, action: Action) -> TestRun | None:
    """These say nothing when they pass, and a line of several commands may have failed in another."""
    effect, outcome = effect_of(action), outcome_of(action)
    commands = [
        " ".join((command.program, *command.words[1:4])) for command in effect.commands if command.program != "cd"
    ]
    names = commands or [" ".join(name_parts(action.tool))]
    if effect.kind == "read" or outcome.state == "unknown" or not any(map(_checkers(kind).search, names)):
        return None
    if outcome.state != "error":
        return TestRun(state="green", excerpt=outcome.excerpt)
    is_alone = sum(not command.is_piped and command.program != "cd" for command in effect.commands) < 2
    return TestRun(state="red" if is_alone else "silent", excerpt=outcome.excerpt)


def passed_quietly(action: Action, run: TestRun) -> bool:
    """An exit code of 0 is a verdict where the output was sent elsewhere."""
    effect = effect_of(action)
    is_redirected = any(command.overwrites for command in effect.commands[-1:])
    return run.state == "silent" and outcome_of(action).exit_code == 0 and is_redirected


def shows_a_pass(action: Action, *, is_alone: bool) -> bool:
    """A script of the model's own, a log, or a tool that reports on CI."""
    effect = effect_of(action)
    is_report = effect.kind in ("read", "wait") and (
        is_alone or not effect.reads or effect.reads[0].endswith((".log", ".out"))
    )
    return (is_report or is_opaque(action)) and action.fact(_brings_good_news)


def _brings_good_news(action: Action) -> bool:
    if not has_worked(action) or test_run_of(action):
        return False
    effect, text = effect_of(action), outcome_of(action).text[-READ_CHARS:]
    is_source = any(not _NOT_CODE.search(path) for path in effect.reads) and not effect.runs
    return not is_source and not _is_by_git(action) and bool(GOOD_NEWS.search(text)) and not admits(text[-300:])
