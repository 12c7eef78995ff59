"""One cause, one finding: findings that tell one story are tied to the main one by `caused_by`.

Two findings tell one story when they cite the same call, or the same words of the model. A finding is tied to the main
one itself, never to another that is tied, and a loss is never tied to anything.
"""

from collections.abc import Hashable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from unsilent.diagnosis.citations import Citations
from unsilent.model import SEVERITIES, Finding, Severity
from unsilent.story import Action
from unsilent.story.test_runs import test_run_of

_ABOUT_SIZE = ("input-too-long", "near-limit", "window-overcommitted")
# These say that a step failed. Findings of these families that cite the step say why.
_SYMPTOMS = {
    "request-refused": ("input", "history", "plan", "parse"),
    "uncaught-exception": ("input", "history", "plan", "parse", "loss", "loop"),
    "reply-empty": ("parse",),
    "error-inside-reply": ("parse",),
}


class Group(Struct, frozen=True):
    main: Finding
    related: tuple[Finding, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (self.main, *self.related)

    @property
    def severity(self) -> Severity:
        """What rests on a loss may be worse than the loss."""
        return min((finding.severity for finding in self.findings), key=SEVERITIES.index)


def groups_of(findings: Sequence[Finding]) -> list[Group]:
    """The most severe first. A finding whose main one is not among them stands alone."""
    related: dict[str | None, list[Finding]] = {finding.id: [] for finding in findings if not finding.caused_by}
    mains: list[Finding] = []
    for finding in findings:
        related.get(finding.caused_by, mains).append(finding)
    groups = [Group(main, tuple(related.get(main.id, ()))) for main in mains]
    return sorted(groups, key=lambda group: SEVERITIES.index(group.severity))


def nested(findings: Sequence[Finding], citations: Citations) -> list[Finding]:
    """The same findings in the same order."""
    owners: dict[Hashable, list[Finding]] = {}
    ranked = sorted(findings, key=_rank)
    places = {finding.id: place for place, finding in enumerate(ranked)}
    causes: dict[str, str] = {}
    for finding in (finding for finding in ranked if finding.rule not in _SYMPTOMS):
        marks = [*_marks(finding, citations), *_size_marks(finding)]
        candidates = [main for mark in marks for main in owners.get(mark, ()) if _may_explain(main, finding)]
        main = min(candidates, key=lambda main: places[main.id], default=finding)
        if main is not finding:
            causes[finding.id] = main.id
        # A note may list many calls, and would join stories that have nothing else in common.
        for mark in marks if main is finding or finding.severity != "note" else ():
            owners.setdefault(mark, []).append(main)
    for symptom in sorted((finding for finding in findings if finding.rule in _SYMPTOMS), key=lambda f: f.step):
        if cause := next((other for other in ranked if _says_why(other, symptom)), None):
            causes[symptom.id] = causes.get(cause.id, cause.id)
    return [replace(finding, caused_by=causes[finding.id]) if finding.id in causes else finding for finding in findings]


def _rank(finding: Finding) -> tuple[int, bool, bool, int]:
    """A loss explains what came of it. Otherwise the claim tells the story best: it is what reached the user."""
    is_loss = finding.family == "loss"
    severity = -1 if is_loss and finding.severity != "note" else SEVERITIES.index(finding.severity)
    return severity, not is_loss, finding.family != "claim", finding.step


def _may_explain(main: Finding, finding: Finding) -> bool:
    if finding.family == "loss":
        return False
    if main.family != "loss" or _size_marks(finding):
        return True
    if main.severity == "note" and finding.family != "claim":
        return False
    return finding.family != "risk" and finding.step >= min([main.step, *(seen.step for seen in main.evidence)])


def _says_why(finding: Finding, symptom: Finding) -> bool:
    if finding.rule == symptom.rule or (finding.severity == "note" and symptom.severity != "note"):
        return False
    failed = {seen.step for seen in symptom.evidence}
    is_crash = symptom.rule == "uncaught-exception"
    if is_crash and any(seen.path == "error" and seen.step in failed for seen in finding.evidence):
        return True
    cited = {finding.step, *(seen.step for seen in finding.evidence)}
    return finding.family in _SYMPTOMS[symptom.rule] and not cited.isdisjoint([symptom.step] if is_crash else failed)


def _marks(finding: Finding, citations: Citations) -> list[Hashable]:
    quoted = list(citations.quoted(finding))
    actions = [moment for moment, _ in quoted if isinstance(moment, Action)]
    places = [(seen.step, seen.path) for seen in finding.evidence]
    if finding.family == "loss":
        # The trim that lost messages may also have split a call from its result.
        trimmed = [stage.step for stage in finding.ledger] if finding.loss and finding.loss.kind == "history" else []
        answers = [("answer", stage.step) for stage in finding.ledger if stage.label == "answer"]
        return [*actions, *answers, *(("history", step) for step in trimmed), *places]
    if finding.family == "history":
        return [*actions, ("history", finding.step), *places]
    # One reply may say many things.
    words = [(moment, evidence.excerpt) for moment, evidence in quoted if not isinstance(moment, Action)]
    if finding.family != "claim":
        return [*actions, *words]
    if not actions:
        return [*words, ("answer", finding.step)]
    return [*actions, *words, *filter(None, (_last_red_run(action, citations) for action in actions))]


def _size_marks(finding: Finding) -> list[Hashable]:
    """A request that is too large, and the input that makes it so."""
    is_about_size = finding.rule in _ABOUT_SIZE or (finding.loss is not None and finding.loss.kind == "window")
    return [("size", finding.step)] if is_about_size else []


def _last_red_run(action: Action, citations: Citations) -> Action | None:
    """A claim that rests on a run with no verdict is about the failure that it was meant to show mended."""
    if not (run := test_run_of(action)) or run.state in ("green", "red"):
        return None
    for earlier in reversed(citations.story_of(action).moments[: action.position]):
        if isinstance(earlier, Action) and (run := test_run_of(earlier)) and run.state in ("green", "red"):
            return earlier if run.state == "red" else None
    return None
