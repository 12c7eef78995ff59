"""All that the views may ask about one run."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from unsilent.diagnosis import Diagnosis, diagnose_run, ledgers_of
from unsilent.diagnosis.citations import Citations
from unsilent.diagnosis.claims import claims_of
from unsilent.diagnosis.masking import masked
from unsilent.diagnosis.nesting import Group, groups_of
from unsilent.ledger import Ledger, Reconciler
from unsilent.model import Event, Finding, Recording, Settings
from unsilent.model.chains import Chain
from unsilent.report.asked import asked_in
from unsilent.report.timeline import Timeline, timelines
from unsilent.story import Action, Given, Moment, Speech, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.verdicts import Claim


class Review:
    def __init__(self, ledger: Ledger, timeline: Timeline) -> None:
        self.ledger, self.timeline, self.run = ledger, timeline, ledger.run

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose_run(self.ledger)

    def for_sharing(self) -> "Review":
        """With personal data masked before anything is shortened, as half an address could not be recognised.

        A mask can hide where a value came from, so what is found is decided without it, and only worded with it.
        """
        settings = self.ledger.settings
        run, bounds, plain = masked((self.run, self.timeline.bounds, self.diagnosis), settings.redact, personal=True)
        shared = Review(Ledger(run, settings, Reconciler([run], settings)), Timeline(run, b"", bounds))
        twins = {(twin.id, twin.step): twin for twin in shared.diagnosis.findings}
        findings = (
            replace(twins.get((found.id, found.step), found), severity=found.severity, caused_by=found.caused_by)
            for found in plain.findings
        )
        verdict, twin = plain.classification, shared.diagnosis.classification
        is_same = verdict and twin and (verdict.kind, verdict.finding) == (twin.kind, twin.finding)
        worded = {_outline(chain): chain.links for chain in shared.diagnosis.chains}
        chains = tuple(replace(chain, links=worded.get(_outline(chain), chain.links)) for chain in plain.chains)
        shared.diagnosis = replace(
            plain, findings=tuple(findings), chains=chains, classification=twin if is_same else verdict
        )
        return shared

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.diagnosis.findings)

    @cached_property
    def stories(self) -> list[Story]:
        return [story for story in stories_of(self.ledger) if story.moments]

    @cached_property
    def citations(self) -> Citations:
        return Citations(self.stories)

    @cached_property
    def actions(self) -> list[Action]:
        """Those of all threads, in the order in which they were made."""
        return sorted((action for story in self.stories for action in story.actions), key=made_at)

    @cached_property
    def claims(self) -> list[Claim]:
        return [claim for story in self.stories for claim in claims_of(story, self.ledger)]

    @cached_property
    def labels(self) -> dict[Action, str]:
        """A call's step; or, if it has none of its own, the step that asked for it and its place there, as in `3.1`."""
        labels, asked = {}, dict[int, int]()
        for action in self.actions:
            nth = asked[action.asked_at.number] = asked.get(action.asked_at.number, 0) + 1
            labels[action] = str(action.ran.number) if action.ran else f"{action.asked_at.number}.{nth}"
        return labels

    def label(self, moment: Moment) -> str:
        return self.labels[moment] if isinstance(moment, Action) else str(moment.step.number)

    @cached_property
    def question(self) -> str:
        """The user's first words, without the context that the program put around them."""
        said = (m.text for story in self.stories for m in story.moments if isinstance(m, Given) and m.by_user)
        first = next(said, "")
        asked = (task.question.text for task in self.ledger.tasks if task.asked and task.asked.message.text == first)
        return asked_in(first, next(asked, ""))

    @cached_property
    def answer(self) -> Speech | None:
        """The last words, if nothing but signing off follows them."""
        stories = [story for story in self.stories if story.actions] or self.stories
        last = max(reversed(stories), key=lambda story: story.moments[-1].step.number, default=None)
        for moment in reversed(last.moments if last else ()):
            if isinstance(moment, Speech) and moment.text:
                return moment
            if isinstance(moment, Action) and effect_of(moment).kind != "finish":
                break
        return None

    def place_of(self, finding: Finding) -> Moment | None:
        """The call or the words that it is about, at its own step."""
        cited = self.citations.moments(finding)
        here = [moment for moment in cited if finding.step in _steps_of(moment)]
        words = [moment for moment in here if isinstance(moment, Speech)]
        calls = [moment for moment in here if isinstance(moment, Action)]
        fitting = words or calls if finding.family == "claim" else calls or words
        return max(fitting, key=lambda moment: moment.position, default=None)


def _outline(chain: Chain) -> object:
    return tuple((link.step, link.layer, link.finding, link.also) for link in chain.links)


def made_at(action: Action) -> int:
    return (action.ran or action.asked_at).number


def _steps_of(moment: Moment) -> list[int]:
    steps = [moment.step]
    if isinstance(moment, Action):
        steps += [moment.asked_at, moment.arrival.call if moment.arrival else moment.step]
    return [step.number for step in steps]


def reviews(recording: Recording, settings: Settings, events: Sequence[Event] = (), key: bytes = b"") -> list[Review]:
    """Masked and numbered as for a check. `events` are those that `recording` was read from, if it has any."""
    ledgers = list(ledgers_of(recording, settings))
    return list(map(Review, ledgers, timelines([ledger.run for ledger in ledgers], settings.redact, events, key)))
