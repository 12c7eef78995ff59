"""Which calls and words of a run a finding's evidence points at."""

from collections.abc import Iterator, Sequence

from unsilent.model import Evidence, Finding
from unsilent.story import Action, Moment, Speech, Story

_ARGUMENTS = "tool_calls"


class Citations:
    """One request may carry many results, and even a whole conversation, so a step's number alone says too little."""

    def __init__(self, stories: Sequence[Story]) -> None:
        self._story_of: dict[Moment, Story] = {}
        self._placed: dict[tuple[int, str], Moment] = {}
        self._ran: dict[int, Action] = {}
        self._asked: dict[int, list[Action]] = {}
        for story in stories:
            for moment in story.moments:
                self._story_of[moment] = story
                if isinstance(moment, Action):
                    self._place_action(moment)
                elif isinstance(moment, Speech):
                    self._placed[moment.step.number, moment.path] = moment

    def _place_action(self, action: Action) -> None:
        self._asked.setdefault(action.asked_at.number, []).append(action)
        if action.ran:
            self._ran[action.ran.number] = action
        elif action.path != _ARGUMENTS:
            self._placed[action.step.number, action.path] = action
        if action.arrival:
            self._placed[action.arrival.call.number, action.arrival.path] = action

    def story_of(self, moment: Moment) -> Story:
        return self._story_of[moment]

    def moments(self, finding: Finding) -> list[Moment]:
        """In the order of the evidence."""
        return list(dict.fromkeys(moment for moment, _ in self.quoted(finding)))

    def actions(self, finding: Finding) -> list[Action]:
        return [moment for moment in self.moments(finding) if isinstance(moment, Action)]

    def quoted(self, finding: Finding) -> Iterator[tuple[Moment, Evidence]]:
        direct = {evidence: self._at(evidence) for evidence in finding.evidence}
        for evidence, moment in direct.items():
            if found := moment or self._call_in(evidence, finding.tool, set(direct.values())):
                yield found, evidence
        if finding.loss and finding.loss.kind == "output" and finding.evidence:
            # A reply that was cut ends in its last call.
            yield from ((action, finding.evidence[0]) for action in self._asked.get(finding.step, [])[-1:])

    def _at(self, evidence: Evidence) -> Moment | None:
        step, path = evidence.step, evidence.path
        return (
            self._ran.get(step) or self._placed.get((step, path)) or self._placed.get((step, path.rpartition(".")[0]))
        )

    def _call_in(self, evidence: Evidence, tool: str | None, cited: set[Moment | None]) -> Action | None:
        if not evidence.path.startswith(_ARGUMENTS):
            return None
        asked = self._asked.get(evidence.step, [])
        fitting = (
            [action for action in asked if action.call_evidence().excerpt == evidence.excerpt]
            or [action for action in asked if evidence.excerpt.removesuffix("...") in action.arguments]
            or [action for action in asked if action.tool == tool]
        )
        return next((action for action in fitting if action in cited), fitting[0] if fitting else None)
