"""The failed steps that a call or a plan led to."""

import re
from collections.abc import Iterable

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Step
from unsilent.rules._calls import point_at
from unsilent.story import Action
from unsilent.text.phrasing import head

_SEARCHED_CHARS = 2000
_OF_A_LOOK_UP = ("TypeError", "KeyError", "AttributeError")


def naming(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])")


def failures_after(ledger: Ledger, start: Step, words: re.Pattern[str]) -> list[Step]:
    """The steps around `start` count too: they began before it, and failed after it."""
    return [
        step
        for step in ledger.run.steps
        if step.failure
        and (step.number > start.number or (step.ended or 0) > (start.ended or float("inf")))
        and step.kind != "log"
        and words.search(f"{step.failure.code or ''} {step.failure.message[:_SEARCHED_CHARS]}")
    ]


def crash_on(ledger: Ledger, action: Action) -> Step | None:
    """The exception that came next after the call was asked for, if it is one of looking a function up."""
    if action.ran or action.arrival:
        return None
    step = next((step for step in ledger.run.steps[action.asked_at.number :] if step.kind != "log"), None)
    return step if step and step.kind == "exception" and step.name.endswith(_OF_A_LOOK_UP) else None


def cited_failures(steps: Iterable[Step], start: Step) -> list[Evidence]:
    """None from before `start`: the earliest step that a finding cites is taken for the place of its cause."""
    later = [step for step in steps if step.number > start.number]
    chosen = later if len(later) <= 4 else [*later[:2], *later[-2:]]
    return [point_at(step, "error", head(step.failure.message, 160)) for step in chosen if step.failure]
