"""A call was made with a placeholder, or with nothing, where a value belongs.

## What it finds

An argument such as `<order_id>`, `{{name}}`, `YOUR_API_KEY`, `xxx` or `待填写`; a message that is sent with a slot
such as `[Customer Name]` still in it; and an empty id, recipient, path or query that the call cannot do without.

Code, templates and files that are being written are left alone. So are search terms and values that the user gave.

## Severity

Warning when a tool that changes something accepted the value, when a lookup found nothing with it, or when the tool
refused it and the model neither tried again nor said so. Otherwise a note.

## What to do

Have the model look the value up or ask for it. Refuse such values in the tool. If the placeholder is one of your
prompt's, fill the template before it is sent.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.tool._arguments import Flaw, findings, names_an_id, shown, values_of
from unsilent.rules.tool._schemas import required_by, schema_of
from unsilent.story import Action, Given, Story
from unsilent.story.effects import effect_of, name_parts
from unsilent.story.facts.provenance import is_masked, source_of
from unsilent.story.results import outcome_of
from unsilent.story.wording import table
from unsilent.text.sieves import sieved

_HELP = "have the model look the value up or ask for it, and make the tool refuse such values"
_MAX_CHARS = 5_000


def check(ledger: Ledger) -> Iterator[Finding]:
    return findings(ledger, _flaws)


def _flaws(story: Story, action: Action) -> Iterator[Flaw]:
    effect = effect_of(action)
    if effect.kind in ("idle", "finish", "wait") or _has(action.tool, "templates"):
        return
    for key, value in _requests(action) if effect.command else values_of(action):
        if not isinstance(value, str) or len(value) > _MAX_CHARS or _has(key, "templates"):
            continue
        if (effect.kind == "edit" or effect.runs) and not effect.command and not _has(key, "essentials"):
            continue
        if not value.strip():
            if _is_needed(action, key):
                message = f"{action.tool} was called with an empty {key}"
                is_grave = effect.kind == "write" and not _has(key, "optional_ids")
                yield Flaw(action=action, key=key, message=message, cause="", help=_HELP, is_grave=is_grave)
        elif (slot := _slot_in(action, key, value)) and not is_masked(slot) and not _was_dictated(story, action, slot):
            message = f"{action.tool} was called with the placeholder {shown(slot)}"
            yield Flaw(action=action, key=key, message=message, cause=f"`{key}` is {shown(value)}", help=_HELP)


def _requests(action: Action) -> list[tuple[str, str]]:
    """In a shell, braces and capitals are syntax. Only what is sent to a server is judged."""
    commands = effect_of(action).commands
    return [("request", word) for each in commands if each.program in ("curl", "wget") for word in each.operands]


def _slot_in(action: Action, key: str, value: str) -> str | None:
    is_lookup = effect_of(action).kind == "read" and key != "request"
    if is_lookup and _has(key, "search_terms"):
        found = _pattern("slots").fullmatch(value) if not effect_of(action).reads else None
        return value if found and outcome_of(action).state != "ok" else None
    if len(value) <= 80 and (_pattern("whole").fullmatch(value.strip()) or _pattern("slots").fullmatch(value)):
        return value
    if names_an_id(key) and _pattern("no_id").fullmatch(value):
        return value
    found = None if "`" in value else _pattern("slots").search(value)
    if found and " " in value and value[found.start() - 1 : found.start()] == "/":
        return None  # a route, spoken of
    return found[0] if found and not _pattern("about_templates").search(value) else None


def _was_dictated(story: Story, action: Action, slot: str) -> bool:
    """The user wrote it, or it is real data. One copied from the instructions is still a placeholder."""
    source = source_of(story, slot, action)
    if isinstance(source, Given):
        return source.by_user and slot in source.text
    return isinstance(source, Action) and slot[0] not in "{[<【" and slot in (source.result or "")


def _is_needed(action: Action, key: str) -> bool:
    if key not in action.args or not (names_an_id(key) or _has(key, "essentials")):
        return False
    if effect_of(action).kind == "read" and outcome_of(action).state == "ok":
        return False
    if schema_of(action.definition):
        return key in required_by(action.definition)
    return len(action.args) == 1 or outcome_of(action).state == "error"


@lru_cache(maxsize=4096)
def _has(name: str, words: str) -> bool:
    return any(part in table("arguments")["names"][words] for part in name_parts(name))


@cache
def _pattern(name: str) -> re.Pattern[str]:
    pattern = "|".join(table("arguments")["placeholders"][name])
    return sieved(pattern) if name == "slots" else re.compile(pattern)  # slots are dear to compile, and rare
