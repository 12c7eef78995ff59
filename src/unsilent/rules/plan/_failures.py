"""The failed steps whose error names something."""

import re
from collections.abc import Iterable

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Step
from unsilent.rules.loss._calls import point_at
from unsilent.text.phrasing import head

_SEARCHED_CHARS = 2000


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


def cited_failures(steps: Iterable[Step], start: Step) -> list[Evidence]:
    """None from before `start`: the earliest step that a finding cites is taken for the place of its cause."""
    later = [step for step in steps if step.number > start.number]
    chosen = later if len(later) <= 4 else [*later[:2], *later[-2:]]
    return [point_at(step, "error", head(step.failure.message, 160)) for step in chosen if step.failure]
