"""The model said that the tests pass, and their last run does not show it.

## What it finds
A claim that tests pass, when the last run of those tests failed, crashed, ran no tests or printed nothing, when code
was edited after it, or when nothing was run at all. The runner's summary decides, not its exit code. The same goes for
a build, a linter and a type checker. A claim with the failure admitted beside it is left alone.

## Severity
An error when it is the answer and the last run failed, crashed or ran no tests. Otherwise a warning.

## What to do
Have the tool that runs tests return the counts, and fail when no test ran. Run the tests in code after the agent's last
edit, and go by that.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding
from unsilent.rules.claim._status import Told, finding, once_each, shown, tellings
from unsilent.story.effects import effect_of
from unsilent.story.status.checks import REASONS, claims_of_checks
from unsilent.story.status.runs import edit_after
from unsilent.story.status.telling import Telling
from unsilent.story.test_runs import test_run_of
from unsilent.story.verdicts import Claim
from unsilent.text.phrasing import head, listed

_SAID = {
    "tests pass": "the tests pass",
    "build passes": "the build passes",
    "lint passes": "the linter passes",
    "types pass": "the type check passes",
}
_HELP = {
    REASONS["none"]: "check the path or filter, and have the tool fail when no test runs",
    REASONS["silent"]: "have the tool return the exit code and the counts, and treat no output as no verdict",
}


def check(ledger: Ledger) -> Iterator[Finding]:
    for telling, claim in once_each(_unfounded(ledger), lambda claim: (claim.kind, claim.reason)):
        yield finding(
            claim,
            "error" if telling.is_answer and claim.verdict == "contradicted" else "warning",
            f"the model said that {_SAID[claim.kind]}, but {claim.reason}",
            cause=_cause(telling, claim),
            help=_HELP.get(claim.reason, "run the check in code after the agent's last edit, and go by that"),
            also=_background(telling, claim),
        )


def _unfounded(ledger: Ledger) -> Iterator[Told]:
    for telling in tellings(ledger):
        yield from ((telling, claim) for claim in claims_of_checks(telling) if claim.reason in REASONS.values())


def _cause(telling: Telling, claim: Claim) -> str:
    if claim.action is None:
        return "no command or script ran before that"
    run = f"`{head(effect_of(claim.action).command)}`" if effect_of(claim.action).command else claim.action.tool
    printed = f'{run} returned "{claim.excerpt}"' if claim.excerpt else f"{run} returned nothing"
    edit = edit_after(claim.action, telling.earlier)
    return printed + (f", and {listed(effect_of(edit).edits[:3])} was edited after that" if edit else "")


def _background(telling: Telling, claim: Claim) -> Iterator[Evidence]:
    """The failure that the work started from, and the last edit."""
    others = [action for action in reversed(telling.earlier) if action is not claim.action]
    runs = ((action, run) for action in others if (run := test_run_of(action)) and run.state in ("red", "green"))
    action, run = next(runs, (None, None))
    if action and run and run.state == "red":
        yield from shown(action, run.excerpt)
    if edit := next((action for action in others if effect_of(action).kind == "edit"), None):
        yield from shown(edit)
