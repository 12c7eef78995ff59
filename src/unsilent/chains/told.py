"""Which findings say what a link says."""

from collections.abc import Sequence

from unsilent.model import Finding
from unsilent.model.chains import Link

RESTATING = (
    "request-refused", "request-failed", "error-inside-reply", "stream-ended-early", "terminal-blocker",
    "never-returned", "service-failed", "uncaught-exception", "process-killed", "out-of-memory",
)  # fmt: skip
"""These say that a step failed, and not what led to it."""
_ABOUT_THE_FAILURE = (
    *RESTATING, "window-refused", "step-limit-reached", "timeout-too-short", "tool-not-offered", "invalid-arguments",
    "answer-not-delivered", "error-inside-success",
)  # fmt: skip


def findings_on(link: Link, findings: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(
        finding.id
        for finding in findings
        if finding.id != link.finding
        and finding.step in (link.step, *link.retries)
        and (finding.rule in _ABOUT_THE_FAILURE or finding.family == link.layer == "parse")
        and (not finding.tool or not link.tool or finding.tool == link.tool)
    )
