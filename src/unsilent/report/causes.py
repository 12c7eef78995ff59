"""The findings of many runs, sorted by what caused them."""

from collections.abc import Sequence

from msgspec import Struct

from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import Group, groups_of
from unsilent.model import SEVERITIES, Severity

_FEW_INPUTS = 3
_FEW_RUNS = 10
Occurrence = tuple[Diagnosis, Group]


class Place(Struct, frozen=True, kw_only=True):
    source: str
    run: str
    step: int
    finding: str


class Cause(Struct, frozen=True, kw_only=True):
    rule: str
    family: str
    tool: str | None
    severity: Severity
    message: str
    """Of the example, which is the first of `places`."""
    runs: int
    places: tuple[Place, ...]


def are_many(runs: Sequence[Diagnosis]) -> bool:
    return len(runs) > _FEW_RUNS or len({run.source for run in runs}) > _FEW_INPUTS


def causes_of(runs: Sequence[Diagnosis]) -> list[tuple[Cause, list[Occurrence]]]:
    """Errors and warnings by rule and tool, then notes by rule; in each part the most frequent first."""
    found: dict[tuple[str, bool, str | None], list[Occurrence]] = {}
    for run in runs:
        for group in groups_of(run.findings):
            is_note = group.severity == "note"
            found.setdefault((group.main.rule, is_note, None if is_note else group.main.tool), []).append((run, group))
    for occurrences in found.values():
        occurrences.sort(key=lambda occurrence: SEVERITIES.index(occurrence[1].severity))
    causes = [(_cause(occurrences), occurrences) for occurrences in found.values()]
    return sorted(causes, key=lambda pair: _order(pair[0]))


def _order(cause: Cause) -> tuple[bool, int, int]:
    return cause.severity == "note", -cause.runs, SEVERITIES.index(cause.severity)


def _cause(occurrences: Sequence[Occurrence]) -> Cause:
    example = occurrences[0][1]
    is_one_tool = len({group.main.tool for _, group in occurrences}) == 1
    return Cause(
        rule=example.main.rule,
        family=example.main.family,
        tool=example.main.tool if is_one_tool else None,
        severity=example.severity,
        message=example.main.message,
        runs=len({id(run) for run, _ in occurrences}),
        places=tuple(
            Place(source=run.source, run=run.id, step=group.main.step, finding=group.main.id)
            for run, group in occurrences
        ),
    )
