"""Writes that were tried in several ways, and refused for one reason."""

import re
from itertools import islice

from unsilent.rules.loop._repeats import key_of
from unsilent.story import Action, Story
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.statements import strings_in
from unsilent.story.status.ties import has_failed
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled

_ENOUGH = 3
_PARTICULARS = compiled(r"""(?<![\w#.-])[a-zA-Z_#.-]*\d[\w#.-]*|`[^`]*`?|(?<!\w)'[^']*'""", re.ASCII)
_REASON_CHARS = 60
_MOST_VALUES = 50


def refused_writes(story: Story) -> list[list[Action]]:
    return story.fact(_refused_writes)


def _reason(action: Action) -> str:
    """The error without what it repeats of the call. Empty where it only says that the work is done already."""
    reason = outcome_of(action).excerpt
    if phrases("timeline", "already").search(plain(reason)):
        return ""
    for value in sorted(islice(strings_in(action.args), _MOST_VALUES), key=len, reverse=True):
        start = " ".join(value[:400].split())[:_REASON_CHARS]
        if len(value) > 1 and start and start in reason:
            reason = reason.partition(start)[0] if len(value) > _REASON_CHARS else reason.replace(start, "")
    return _PARTICULARS.sub("", reason)[:_REASON_CHARS]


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
        elif outcome_of(action).kind != "transient" and (reason := _reason(action)):
            tries.setdefault(write, {}).setdefault(reason, []).append(action)
    found += [calls for by_reason in tries.values() for calls in by_reason.values()]
    varied = (calls for calls in found if len(calls) >= _ENOUGH and len(set(map(key_of, calls))) > 1)
    return sorted(varied, key=lambda calls: calls[0].position)
