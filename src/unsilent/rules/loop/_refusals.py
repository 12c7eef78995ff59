"""Writes that were tried in several ways, and refused for one reason."""

import re

from unsilent.rules.loop._repeats import has_failed, key_of
from unsilent.story import Action, Story
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of

_ENOUGH = 3
_PARTICULARS = re.compile(r"""[\w#.-]*\d[\w.-]*|`[^`]*`?|(?<!\w)'[^']*'""", re.ASCII)
_REASON_CHARS = 60


def refused_writes(story: Story) -> list[list[Action]]:
    return story.fact(_refused_writes)


def _refused_writes(story: Story) -> list[list[Action]]:
    found: list[list[Action]] = []
    tries: dict[tuple[str, ...], dict[str, list[Action]]] = {}
    for action in story.actions:
        effect = effect_of(action)
        if effect.kind not in ("write", "edit") or not action.by_model or action.result is None:
            continue
        if effect.command and (effect.runs or effect.verb == "delete" or effect.kind == "edit"):
            continue  # the error may be another command's
        write = (action.tool, effect.verb, *(effect.edits or effect.ids)[:1])
        if not has_failed(action):
            found += tries.pop(write, {}).values()
        elif outcome_of(action).kind != "transient":
            reason = _PARTICULARS.sub("", outcome_of(action).excerpt)[:_REASON_CHARS]
            tries.setdefault(write, {}).setdefault(reason, []).append(action)
    found += [calls for by_reason in tries.values() for calls in by_reason.values()]
    varied = (calls for calls in found if len(calls) >= _ENOUGH and len(set(map(key_of, calls))) > 1)
    return sorted(varied, key=lambda calls: calls[0].position)
