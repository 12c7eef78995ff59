"""Why a run failed, where its evidence shows it: the agent never found what it was after, or misread what it found."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from unsilent.diagnosis.citations import Citations
from unsilent.diagnosis.claims import claims_of
from unsilent.diagnosis.nesting import Group
from unsilent.story import Action, Speech, Story
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.statements import acknowledges_failure
from unsilent.story.test_runs import test_run_of
from unsilent.text.phrasing import head

Kind = Literal["never_found", "misread"]

_MIN_SEARCHES = 3
_WORDS: dict[Kind, tuple[str, str]] = {
    "never_found": ("never found the target", "look at the search terms, the paths and the working directory"),
    "misread": (
        "found the target and misread it",
        "structure the result, have the model quote raw fields, and add a validator",
    ),
}


class Classification(Struct, frozen=True, kw_only=True):
    kind: Kind
    message: str
    reason: str
    help: str
    step: int
    finding: str | None
    """The id of the finding that shows the failure; None where the model itself said that it had failed."""


def classify(groups: Sequence[Group], stories: Sequence[Story], citations: Citations) -> Classification | None:
    for group in groups:
        if group.severity != "note" and group.main.family != "loss" and (found := _from_finding(group, citations)):
            return found
    # What a loss kept from the model, it did not fail to find.
    return _given_up(stories[0]) if len(stories) == 1 and all(group.severity == "note" for group in groups) else None


def _from_finding(group: Group, citations: Citations) -> Classification | None:
    main = group.main
    moments = citations.moments(main)
    actions = [moment for moment in moments if isinstance(moment, Action)]
    if not actions or main.family not in ("claim", "tool", "loop") or main.layer == "external":
        return None
    last = max(actions, key=lambda action: action.position)
    story = citations.story_of(last)
    if _missed(last):
        return None if _found_later(story, last) else _classified("never_found", _miss(last), last, main.id)
    for claim in claims_of(story, among=moments) if main.family == "claim" else ():
        action = claim.action
        is_cited = claim.verdict == "contradicted" and action in actions
        # A slip made while still at work may be put right by the next call.
        is_told = not claim.speech.with_calls or claim.speech is story.speeches[-1]
        if action and is_cited and is_told and action.position < claim.speech.position and _has_content(action):
            shown = head(claim.excerpt or outcome_of(action).excerpt)
            reason = f'the model said "{head(claim.words)}", where {action.tool} showed: {shown}'
            return _classified("misread", reason, action, main.id)
    return None


def _given_up(story: Story) -> Classification | None:
    """Every call since the user last spoke came to nothing, and the answer says so."""
    answer = story.moments[-1] if story.moments else None
    if not isinstance(answer, Speech) or answer.with_calls:
        return None
    tried = [action for action in story.actions if action.turn == answer.turn and effect_of(action).kind != "idle"]
    if len(tried) < _MIN_SEARCHES or not all(map(_missed, tried)) or not acknowledges_failure(answer):
        return None
    reason = f"all {len(tried)} calls since the user last spoke found nothing, and the answer says so"
    return _classified("never_found", reason, tried[-1], None)


def _missed(action: Action) -> bool:
    if (run := test_run_of(action)) and run.state != "crashed":
        return run.state == "none"
    outcome = outcome_of(action)
    return outcome.kind == "not_found" or (outcome.state == "empty" and effect_of(action).kind == "read")


def _found_later(story: Story, miss: Action) -> bool:
    later = [action for action in story.actions if action.position > miss.position and not _missed(action)]
    if test_run_of(miss):
        return any((run := test_run_of(action)) and run.state in ("green", "red") for action in later)
    kind = effect_of(miss).kind
    return any(effect_of(action).kind == kind and outcome_of(action).state == "ok" for action in later)


def _has_content(action: Action) -> bool:
    """A call that was refused or broke reached nothing that could be misread. Tests that fail are a true result."""
    run = test_run_of(action)
    return run.state in ("green", "red") if run else outcome_of(action).state == "ok"


def _miss(action: Action) -> str:
    run = test_run_of(action)
    excerpt = head(run.excerpt if run else outcome_of(action).excerpt)
    return f"{action.tool} returned " + (f'"{excerpt}"' if excerpt else "nothing")


def _classified(kind: Kind, reason: str, action: Action, finding: str | None) -> Classification:
    message, help = _WORDS[kind]
    return Classification(
        kind=kind, message=message, reason=reason, help=help, step=action.step.number, finding=finding
    )
