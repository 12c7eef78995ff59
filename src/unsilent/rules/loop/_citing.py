"""Pointing at calls."""

from collections.abc import Sequence

from unsilent.model import Evidence
from unsilent.story import Action
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.text.phrasing import head

_MOST_CITED = 20


def named(action: Action) -> str:
    command = effect_of(action).command
    return f"`{head(command, 50)}`" if command else action.tool or "a tool"


def cited(calls: Sequence[Action], excerpt: str = "") -> tuple[Evidence, ...]:
    """Each call and its result. Of very many, the first ones and the last."""
    calls = calls if len(calls) <= _MOST_CITED else [*calls[: _MOST_CITED - 1], calls[-1]]
    pairs = ((call.call_evidence(), call.evidence(excerpt or outcome_of(call).excerpt)) for call in calls)
    return tuple(dict.fromkeys(evidence for pair in pairs for evidence in pair))
