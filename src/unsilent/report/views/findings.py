"""A diagnosis as problems: each cause with its effects, its chain and its fix."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from unsilent.chains.signatures import signature_of_finding
from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import Group, groups_of
from unsilent.model import SEVERITIES, Finding, Loss
from unsilent.model.chains import Chain, Fix
from unsilent.report import failures
from unsilent.report.growth import Marked
from unsilent.report.result import by_reason
from unsilent.report.views.replies.runs import FindingView, LossCount, ProblemView, Unchecked

_EFFECTS, _EVIDENCE, _STEPS = 20, 12, 20
_AS_THEY_ARE = ("id", "rule", "family", "severity", "layer", "step", "tool", "message", "missing", "cause", "help")


def finding_view(finding: Finding) -> FindingView:
    return FindingView(
        **{name: getattr(finding, name) for name in _AS_THEY_ARE},
        evidence=list(finding.evidence[:_EVIDENCE]),
        loss=_count(finding.loss) if finding.loss else None,
    )


def _count(loss: Loss) -> LossCount:
    missing = len(loss.missing)
    return LossCount(kind=loss.kind, before=loss.before, after=loss.after, missing=missing, estimated=loss.estimated)


def marked(finding: Finding) -> Marked:
    return Marked(finding.id, finding.rule, finding.family, finding.severity, finding.message)


def problems_of(run: Diagnosis) -> list[ProblemView]:
    """With the ids, signatures and order that the store lists them by."""
    problems = [_problem(run, group) for group in groups_of(run.findings)]
    problems += [_lone(run, chain) for chain in failures.lone_chains(run)]
    return sorted(problems, key=lambda problem: SEVERITIES.index(problem.severity))


def _problem(run: Diagnosis, group: Group) -> ProblemView:
    main, chain = group.main, failures.chain_of(run, group)
    return ProblemView(
        id=main.id,
        signature=chain.signature if chain else signature_of_finding(main),
        severity=group.severity,
        layer=chain.links[0].layer if chain else main.layer,
        step=main.step,
        message=main.message,
        finding=finding_view(main),
        effects=[finding_view(effect) for effect in group.related[:_EFFECTS]],
        more_effects=len(group.related[_EFFECTS:]),
        chain=chain,
        fix=failures.fix_of(run, chain, main),
        can_learn=chain is not None or not run.chains,
    )


def _lone(run: Diagnosis, chain: Chain) -> ProblemView:
    root = chain.links[0]
    return ProblemView(
        id=f"chain-{chain.signature}",
        signature=chain.signature,
        severity="note",
        layer=root.layer,
        step=root.step,
        message=root.message,
        finding=None,
        effects=[],
        more_effects=0,
        chain=chain,
        fix=failures.fix_of(run, chain, None),
        can_learn=True,
    )


def with_fix(problem: ProblemView, known: Iterable[Fix]) -> ProblemView:
    """For one that was made without the saved fixes."""
    fix = next((fix for fix in known if fix.signature == problem.signature and problem.can_learn), None)
    return (
        replace(problem, fix=replace(fix, finding=problem.finding.id if problem.finding else None)) if fix else problem
    )


def unchecked_in(run: Diagnosis) -> Iterator[Unchecked]:
    for skipped, rules, steps in by_reason(run):
        yield Unchecked(reason=skipped.reason, help=skipped.help, rules=rules, steps=steps[:_STEPS])
