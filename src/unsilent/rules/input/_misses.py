"""The calls that came to nothing, with what each was given."""

from msgspec import Struct

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Evidence, Failure, Step
from unsilent.rules._calls import point_at
from unsilent.rules.input._passages import unescaped
from unsilent.rules.tool._arguments import values_of
from unsilent.story import Action, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.characters import revealed
from unsilent.text.phrasing import head

_MAX_VALUE = 2_000
_NOT_ABOUT_THE_TEXT = ("unauthorised", "permission-denied", "quota-spent", "out-of-memory", "context-overflow")


class Miss(Struct, frozen=True, kw_only=True, eq=False):
    """A call that failed or found nothing, in a way that what it was given may explain."""

    step: Step
    name: str
    given: str
    """Its short arguments, one a line; or its address, body and error."""
    is_error: bool
    evidence: tuple[Evidence, ...]
    action: Action | None = None

    @property
    def fate(self) -> str:
        return "failed" if self.is_error else "found nothing"


def misses_of(ledger: Ledger) -> list[Miss]:
    return ledger.shared(_misses)


def failure_evidence(step: Step) -> Evidence:
    said = revealed(step.failure.message[:1000]) if step.failure else "nothing"
    return point_at(step, "error", head(said, 160))


def arguments_of(action: Action) -> str:
    """What an edit or a program writes may hold anything, and is left out."""
    effect = effect_of(action)
    if effect.kind == "edit":
        return "\n".join(effect.edits)
    values = [value for _, value in values_of(action) if isinstance(value, str)] or [action.arguments]
    short = "\n".join(value for value in values if len(value) <= _MAX_VALUE)
    return short if effect.command or effect.runs else unescaped(short)


def _misses(ledger: Ledger) -> list[Miss]:
    actions = [action for story in stories_of(ledger) for action in story.actions]
    found = [miss for action in actions if (miss := _missed_call(action))]
    for step in ledger.run.steps:
        is_empty = step.kind == "retrieval" and not step.documents and not step.gaps and not step.failure
        if step.kind not in ("tool", "model", "exit") and (
            is_empty or (step.failure and _may_be_the_text(step.failure))
        ):
            parts = (step.name, step.input or step.sent, step.answered, step.failure.message if step.failure else "")
            is_own = step.kind in ("external", "retrieval", "embedding")
            given = unescaped("\n".join(part[:_MAX_VALUE] for part in (parts if is_own else parts[-1:])))
            name = "the program" if step.kind == "exception" else step.name
            found.append(
                Miss(step=step, name=name, given=given, is_error=not is_empty, evidence=(failure_evidence(step),))
            )
    return sorted(found, key=lambda miss: (miss.action is None, miss.step.number))


def _may_be_the_text(failure: Failure) -> bool:
    """An outage or a bad key fails whatever is sent."""
    kind = kind_of_error(failure.message, failure.status)
    is_remote = kind is not None and kind.layers[0] == "external" and kind.retry != "no"
    return kind is None or not (kind.retry == "yes" or is_remote or kind.name in _NOT_ABOUT_THE_TEXT)


def _missed_call(action: Action) -> Miss | None:
    outcome = outcome_of(action)
    is_fruitless = outcome.state == "empty" and effect_of(action).kind in ("read", "unknown")
    if not is_fruitless and (outcome.state != "error" or outcome.kind in ("transient", "denied")):
        return None
    evidence = (action.call_evidence(), action.evidence(revealed(outcome.excerpt) or "nothing"))
    return Miss(
        step=action.step, name=action.tool, given=arguments_of(action), is_error=not is_fruitless,
        evidence=evidence, action=action,
    )  # fmt: skip


def mended_by(ledger: Ledger, miss: Miss, bad: str, meant: str = "") -> Step | None:
    """A later call that worked without `bad`: of the same tool, or a lookup by another route. It is about `meant`."""
    if miss.action is None:
        later = ledger.run.steps[miss.step.number :] if miss.step.kind != "exception" else ()
        same = (step for step in later if (step.kind, step.name) == (miss.step.kind, miss.step.name.replace(bad, "")))
        return next((step for step in same if not step.failure and (miss.is_error or step.documents)), None)
    for story in stories_of(ledger):
        for action in story.actions[story.actions.index(miss.action) + 1 :] if miss.action in story.actions else ():
            outcome, is_same = outcome_of(action), action.tool == miss.name
            if outcome.state == "ok" and (is_same or (meant and effect_of(action).kind == "read")):
                given = arguments_of(action)
                if bad not in given and meant.lower() in f"{given}\n{outcome.text[:_MAX_VALUE]}".lower():
                    return action.asked_at
    return None
