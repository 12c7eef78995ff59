"""What the rules about arguments share."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity
from unsilent.rules.tool._sequel import is_work, sequel_of
from unsilent.story import Action, Given, Story, stories_of
from unsilent.story.effects import effect_of, name_parts
from unsilent.story.results import outcome_of
from unsilent.text.jsontext import dumps
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_MAX_VALUES = 500
_MAX_CITED = 10
_ID_KEY = compiled(r"(?:(?:\A|_)(?i:ids?|no|uuid|sku)|[a-z]I[dD]s?|[a-z]No|_number|Number|[单编账工卡]号)\Z")
_NO_RECORD = frozenset({"line", "page", "phone", "port", "version", "row", "column", "house", "street", "sequence"})


class Flaw(Struct, frozen=True, kw_only=True):
    action: Action
    key: str
    """Flaws with the same tool and key have one cause."""
    message: str
    cause: str
    help: str
    is_grave: bool = True
    """Else it is never more than a note."""
    beside: Action | None = None
    """Another call that shows it."""


def values_of(action: Action) -> list[tuple[str, Any]]:
    """Each plain value among the arguments, under the name of its nearest field."""
    return action.fact(_values)


@lru_cache(maxsize=4096)
def names_an_id(key: str) -> bool:
    return bool(_ID_KEY.search(key)) and _NO_RECORD.isdisjoint(name_parts(key))


def shown(value: Any) -> str:
    return head(dumps(value), 60)


def told(story: Story) -> str:
    """All that the user and the instructions said, in lower case."""
    return "\n".join(moment.text for moment in story.moments if isinstance(moment, Given)).lower()


def findings(ledger: Ledger, flaws_in: Callable[[Story, Action], Iterable[Flaw]]) -> Iterator[Finding]:
    """One for each tool and key, at its worst call."""
    for story in stories_of(ledger):
        causes: dict[tuple[str, str], list[Flaw]] = {}
        for action in story.fact(_recorded_whole):
            for flaw in flaws_in(story, action):
                causes.setdefault((action.tool, flaw.key), []).append(flaw)
                break
        for flaws in causes.values():
            yield _finding(story, flaws)


def _recorded_whole(story: Story) -> list[Action]:
    return [action for action in story.actions if action.by_model and not action.asked_at.has_gap("output")]


def _finding(story: Story, flaws: list[Flaw]) -> Finding:
    flawed = {flaw.action for flaw in flaws}
    graded = [(flaw, *_aftermath(story, flaw, flawed)) for flaw in flaws]
    flaw, severity, after = next((entry for entry in graded if entry[1] == "warning"), graded[0])
    action = flaw.action
    others = [each for each in (flaw.beside, *(other.action for other in flaws)) if each and each is not action]
    return Finding(
        severity=severity,
        layer="model",
        step=action.asked_at.number,
        line=action.asked_at.line,
        message=flaw.message,
        cause="; ".join(filter(None, [flaw.cause, after, f"{len(flaws):,} calls did so" if len(flaws) > 1 else ""])),
        help=flaw.help,
        tool=action.tool,
        evidence=(
            action.call_evidence(),
            *([action.evidence(outcome_of(action).excerpt)] if outcome_of(action).excerpt else []),
            *(other.call_evidence() for other in others[:_MAX_CITED]),
        ),
    )


def _aftermath(story: Story, flaw: Flaw, flawed: set[Action]) -> tuple[Severity, str]:
    action, sequel = flaw.action, sequel_of(story)
    state, is_lookup = outcome_of(action).state, effect_of(action).kind == "read"
    if state == "unknown" or not is_work(action):
        return "note", ""
    if state == "error" or (state == "empty" and is_lookup):
        what = "the tool refused it" if state == "error" else "the tool found nothing"
        if (mended := sequel.recovery(action)) and mended not in flawed:
            return "note", f"{what}, and the call at step {mended.asked_at.number} worked"
        # An empty result looks like an answer, so the model cannot have owned up to the real cause.
        is_open = not sequel.replies_to(action) or (state == "error" and sequel.lets_on(action))
        return "warning" if flaw.is_grave and not is_open else "note", f"{what}, and no later call put it right"
    return "warning" if flaw.is_grave and not is_lookup else "note", "the tool accepted it"


def _values(action: Action) -> list[tuple[str, Any]]:
    return list(islice(_leaves(action.args, "", 0), _MAX_VALUES))


def _leaves(value: Any, key: str, depth: int) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield key, value
    elif depth < 6:
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _leaves(item, name, depth + 1)
