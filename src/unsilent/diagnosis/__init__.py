"""Run the rules over a run, and grade what they find."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from unsilent.chains import Scene, chains_of
from unsilent.chains.patterns import Tally, tallies_of, with_pattern
from unsilent.diagnosis.chaining import joined
from unsilent.diagnosis.citations import Citations
from unsilent.diagnosis.classifying import Classification, classify
from unsilent.diagnosis.holes import beyond_doubt
from unsilent.diagnosis.masking import masked
from unsilent.diagnosis.nesting import groups_of, nested
from unsilent.ledger import Ledger, Reconciler
from unsilent.model import SEVERITIES, Finding, Grade, Recording, RedactSpec, Run, Settings, Skipped
from unsilent.model.chains import Chain, Fix
from unsilent.rules.registry import Rule, all_rules
from unsilent.story import stories_of
from unsilent.story.moments import forget_facts
from unsilent.threads import group_into_runs


class Diagnosis(Struct, frozen=True, kw_only=True):
    """What the check says about one run."""

    id: str
    source: str
    format: str
    steps: int
    user: str | None = None
    session: str | None = None
    findings: tuple[Finding, ...] = ()
    """The most severe first."""
    chains: tuple[Chain, ...] = ()
    """One for each failure that the run did not get over."""
    fixes: tuple[Fix, ...] = ()
    """What `unsilent learn` has saved about these failures."""
    skipped: tuple[Skipped, ...] = ()
    silenced: dict[str, int] = {}
    """For each rule, how many findings the configuration switched off or graded lower."""
    classification: Classification | None = None
    redact: RedactSpec = RedactSpec()
    """The rules that it was masked by, for a report that masks more. No report shows them."""
    tallies: tuple[Tally, ...] = ()
    """For comparing its requests with those of other runs. No report shows them."""


def diagnose(recording: Recording, settings: Settings) -> Iterator[Diagnosis]:
    for ledger in ledgers_of(recording, settings):
        diagnosis = diagnose_run(ledger)
        for story in stories_of(ledger):
            forget_facts(story)
        ledger.forget()
        yield diagnosis


def ledgers_of(recording: Recording, settings: Settings) -> Iterator[Ledger]:
    """One for each run, masked."""
    runs = group_into_runs(masked(recording, settings.redact))
    reconciler = Reconciler(runs, settings)
    for run in runs:
        yield Ledger(run, settings, reconciler)


def diagnose_run(ledger: Ledger, crashes: dict[str, Exception] | None = None) -> Diagnosis:
    """With `crashes`, a rule that raises is entered there by its name, and the others go on."""
    run = ledger.run
    findings, skipped = [], []
    silenced: Counter[str] = Counter()
    for rule in all_rules().values():
        for nth, result in enumerate(beyond_doubt(_results(rule, ledger, crashes), rule, run)):
            if isinstance(result, Skipped):
                if ledger.settings.rules.get(rule.name) != "off":
                    skipped.append(replace(result, rule=rule.name))
                continue
            grade = _grade(ledger.settings, rule.name, result.tool) or result.severity
            if grade == "off" or SEVERITIES.index(grade) > SEVERITIES.index(result.severity):
                silenced[rule.name] += 1
            if grade != "off":
                name = _finding_id(run, rule.name, nth)
                findings.append(replace(result, id=name, rule=rule.name, family=rule.family, severity=grade))
    if not run.calls:
        skipped = [Skipped(rule="records-dropped", reason="the recording has no model call", help=_NO_CALL_HELP)]
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.step, _is_output(finding)))
    stories = stories_of(ledger)
    citations = Citations(stories if any(finding.family != "loss" for finding in findings) else ())
    findings = nested(findings, citations)
    scene = Scene(ledger, findings)
    findings, chains = joined(findings, chains_of(scene))
    tallies = tallies_of(scene)
    return Diagnosis(
        id=run.id,
        source=run.source,
        format=run.format,
        steps=len(run.steps),
        user=run.user,
        session=run.session,
        findings=tuple(findings),
        chains=tuple(with_pattern(chain, tallies, tallies, {}) for chain in chains),
        tallies=tallies,
        skipped=tuple(skipped),
        silenced=dict(silenced),
        classification=classify(groups_of(findings), stories, citations),
        redact=ledger.settings.redact,
    )


_NO_CALL_HELP = "instrument the model's client or framework too, or log whole request bodies, with `messages` as a list"


def _results(rule: Rule, ledger: Ledger, crashes: dict[str, Exception] | None) -> Iterator[Finding | Skipped]:
    try:
        yield from rule.check(ledger)
    except Exception as error:
        if crashes is None:
            raise
        crashes[rule.name] = error


def _is_output(finding: Finding) -> bool:
    """At one step, what happened to the request comes before what happened to the reply."""
    return finding.loss is not None and finding.loss.kind == "output"


def _grade(settings: Settings, rule: str, tool: str | None) -> Grade | None:
    # The tool's own name outranks a glob, and a longer glob a shorter one.
    for pattern in sorted(settings.tools, key=lambda pattern: (pattern != tool, -len(pattern))):
        if tool and fnmatchcase(tool, pattern) and rule in settings.tools[pattern]:
            return settings.tools[pattern][rule]
    return settings.rules.get(rule)


def _finding_id(run: Run, rule: str, nth: int) -> str:
    return hashlib.sha256(f"{run.id} {rule} {nth}".encode(errors="replace")).hexdigest()[:12]
