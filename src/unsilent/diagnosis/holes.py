"""Where whole events are missing, most findings could be about the recording and not about the agent."""

from collections.abc import Iterable, Iterator

from unsilent.model import Finding, Run, Skipped
from unsilent.rules.registry import Rule

_FAMILIES_OF_ONE_STEP = ("provider", "input")
_ENDINGS = ("uncaught-exception", "out-of-memory", "process-killed")
_REASON = "part of this run was not recorded, and what seems to be missing may have been in that part"


def beyond_doubt(results: Iterable[Finding | Skipped], rule: Rule, run: Run) -> Iterator[Finding | Skipped]:
    """What one step shows by itself still holds."""
    is_certain, has_doubts = rule.family in _FAMILIES_OF_ONE_STEP or rule.name in _ENDINGS, False
    for nth, result in enumerate(results):
        is_certain = is_certain or (nth == 0 and not any(step.amid_holes for step in run.steps))
        is_in_one_call = isinstance(result, Skipped) or (result.loss and result.loss.kind in ("window", "output"))
        if is_certain or is_in_one_call:
            yield result
        else:
            has_doubts = True
    if has_doubts:
        yield Skipped(reason=_REASON, help="record the run again, whole")
