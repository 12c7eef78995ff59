"""The result of a check over some inputs."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import Group, groups_of
from unsilent.formats.events import is_unrecorded
from unsilent.model import SEVERITIES, Finding, Skipped
from unsilent.text.phrasing import counted, first_few
from unsilent.text.redaction import Redactor

Threshold = Literal["error", "warning", "never"]
_STEPS_SHOWN = 6


class InputProblem(Struct, frozen=True):
    source: str
    reason: str

    def __post_init__(self) -> None:
        # A reason may quote the input, which never got as far as being masked.
        force_setattr(self, "reason", Redactor(None).text(self.reason))

    @property
    def label(self) -> str:
        """For one of `damaged`."""
        return "incomplete recording" if is_unrecorded(self.reason) else "damaged"


class Result(Struct, kw_only=True):
    runs: list[Diagnosis] = []
    unreadable: list[InputProblem] = []
    """Inputs that could not be checked at all."""
    damaged: list[InputProblem] = []
    """Parts of inputs that were left out, such as a torn line."""
    passed_over: list[str] = []
    """Files that a folder or a glob held and that are no traces."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for run in self.runs for finding in run.findings]


def groups_in(result: Result) -> list[Group]:
    return [group for run in result.runs for group in groups_of(run.findings)]


def reaches(finding: Finding, threshold: Threshold) -> bool:
    return threshold != "never" and SEVERITIES.index(finding.severity) <= SEVERITIES.index(threshold)


def by_reason(run: Diagnosis) -> Iterator[tuple[Skipped, list[str], list[int]]]:
    """Each reason for which something could not be checked, once, with the rules and steps that it concerns."""
    groups: dict[str, list[Skipped]] = {}
    for skipped in run.skipped:
        groups.setdefault(skipped.reason, []).append(skipped)
    for group in groups.values():
        rules = list(dict.fromkeys(skipped.rule for skipped in group))
        yield group[0], rules, sorted({step for skipped in group for step in skipped.steps})


def unknowns(run: Diagnosis) -> list[tuple[Skipped, str]]:
    """`by_reason`, in words."""
    return [(skipped, ", ".join(rules) + _at(steps)) for skipped, rules, steps in by_reason(run)]


def _at(steps: list[int]) -> str:
    return f" at step{'s' * (len(steps) > 1)} {first_few([*map(str, steps)], _STEPS_SHOWN)}" if steps else ""


def summary(result: Result) -> list[str]:
    if not result.runs:
        return ["no runs were checked"]
    groups = groups_in(result)
    severities = Counter(group.severity for group in groups)
    found = [counted(severities[severity], severity) for severity in SEVERITIES if severities[severity]]
    failed = sum(len(run.chains) for run in result.runs)
    if not severities["error"] and not severities["warning"] and not failed:
        is_qualified = found or any(run.silenced for run in result.runs)
        found.insert(0, "no errors or warnings" if is_qualified else "no loss found")
    if related := sum(len(group.related) for group in groups):
        found[-1] += f" (with {counted(related, 'related finding')})"
    if failed:
        found.append(f"{counted(failed, 'failure')} traced")
    if damaged := sum(problem.label == "damaged" for problem in result.damaged):
        found.append(f"{counted(damaged, 'damaged part')} left out")
    if incomplete := {problem.source for problem in result.damaged if problem.label != "damaged"}:
        found.append(counted(len(incomplete), "incomplete recording"))
    if unknown := sum(len(unknowns(run)) for run in result.runs):
        found.append(f"{counted(unknown, 'thing')} that could not be checked")
    steps = sum(run.steps for run in result.runs)
    lines = [f"checked {counted(len(result.runs), 'run')} ({counted(steps, 'step')}): {', '.join(found)}"]
    if len(result.runs) > 1 and (
        kinds := Counter(run.classification.message for run in result.runs if run.classification)
    ):
        lines.append("; ".join(f"{counted(count, 'run')} {message}" for message, count in kinds.most_common()))
    if silenced := sum((Counter(run.silenced) for run in result.runs), Counter[str]()):
        rules = ", ".join(f"{rule} {count}" for rule, count in silenced.most_common())
        lines.append(f"the configuration silenced or lowered {counted(silenced.total(), 'finding')}: {rules}")
    if result.passed_over:
        lines.append(f"passed over {counted(len(result.passed_over), 'file')} with no trace in a known format")
    if result.unreadable:
        lines.append(f"{counted(len(result.unreadable), 'input')} could not be read")
    return lines
