"""A call's arguments break the tool's own schema.

## What it finds

Arguments that are not JSON, a missing required field, a wrong type, a value outside an enum or a range, a sentence
where an enum wants one word, and a field that the schema forbids. It needs the tool definitions in the recording.

A `$ref` is followed only within the schema, and never fetched. A pattern that RE2 cannot run is passed over. A schema
that is malformed, or takes more than 5,000 checks for one call, is listed as not checked. Arguments that were cut off
are reported by `tool-call-cut`.

## Severity

Warning when a tool that changes something accepted the arguments, when a lookup found nothing with them, or when the
tool refused them and the model neither tried again nor said so. Otherwise a note. A number or a boolean in quotes, an
extra field, and null for an optional field are never more than a note, since many tools forgive them.

## What to do

Validate arguments before the tool runs, and return the allowed values in the error. Turn on strict tool calling where
the provider has it.
"""

from collections.abc import Iterator
from typing import Any

from unsilent.ledger import Ledger
from unsilent.model import Finding, Skipped
from unsilent.protocols.values import one_or_many
from unsilent.rules.loss._cut_replies import is_cut
from unsilent.rules.tool._arguments import Flaw, findings
from unsilent.rules.tool._breaches import breach_in_words, field_at, most_telling
from unsilent.rules.tool._schemas import Unchecked, errors_against, required_by, schema_of
from unsilent.story import Action, Story
from unsilent.story.facts.provenance import is_masked
from unsilent.story.results import outcome_of
from unsilent.text.jsontext import loads, parsed
from unsilent.text.phrasing import head

_HELP = "validate arguments before the tool runs, say in the error what is allowed, and turn on strict tool calling"
_OF_TEXT = ("pattern", "enum", "const", "minLength", "maxLength")


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    unchecked: dict[str, list[int]] = {}

    def flaws_in(_: Story, action: Action) -> list[Flaw]:
        try:
            flaws = list(_flaws(action))
        except Unchecked:
            unchecked.setdefault(action.tool, []).append(action.asked_at.number)
            return []
        if flaws and is_cut(ledger, action.asked_at):
            return []
        return sorted(flaws, key=lambda flaw: not flaw.is_grave)

    yield from findings(ledger, flaws_in)
    for tool, steps in unchecked.items():
        yield Skipped(reason=f"the schema of {tool} is malformed, or takes too long to check", steps=tuple(steps))


def _flaws(action: Action) -> Iterator[Flaw]:
    schema, text = schema_of(action.definition), action.arguments.strip()
    if not action.args and text.startswith("{") and parsed(text) is None:
        if not is_masked(text) and (schema or outcome_of(action).state == "error"):
            message = f"the arguments to {action.tool} are not valid JSON"
            is_refused = outcome_of(action).state == "error"
            cause = f"they are `{head(text)}`"
            yield Flaw(action=action, key="", message=message, cause=cause, help=_HELP, is_grave=is_refused)
    elif schema and (action.args or text == "{}"):
        for error in map(most_telling, errors_against(schema, action.args)):
            if flaw := _flaw(action, error):
                yield flaw


def _flaw(action: Action, error: Any) -> Flaw | None:
    keyword, wanted, value = error.validator, error.validator_value, error.instance
    path = list(error.absolute_path)
    field = field_at(path).lstrip(".")
    is_forgivable = keyword == "additionalProperties" or (value is None and not _is_required(action, path))
    is_forgivable |= keyword == "type" and _is_coercible(value, wanted)
    if isinstance(value, str) and is_masked(value) and (keyword in _OF_TEXT or keyword == "type"):
        return None
    if value is None and is_forgivable and outcome_of(action).state != "error":
        return None
    message = f"the arguments to {action.tool} break its schema"
    if keyword == "enum" and _is_prose(value, wanted):
        message = f"{action.tool} was given prose for {field}, which takes one of a fixed set of values"
    key = ".".join(part for part in path if isinstance(part, str))
    cause = breach_in_words(keyword, wanted, value, field, error.schema)
    return Flaw(action=action, key=key, message=message, cause=cause, help=_HELP, is_grave=not is_forgivable)


def _is_required(action: Action, path: list[Any]) -> bool:
    return len(path) == 1 and path[0] in required_by(action.definition)


def _is_coercible(value: Any, wanted: Any) -> bool:
    if not isinstance(value, str):
        return isinstance(value, int | float) and "string" in map(str.lower, map(str, one_or_many(wanted)))
    try:
        loads(value.lower())
    except ValueError:
        return False
    return True


def _is_prose(value: Any, choices: list[Any]) -> bool:
    if not isinstance(value, str):
        return False
    longest = max((len(str(choice)) for choice in choices), default=0)
    return len(value) > longest and (len(value.split()) >= 3 or (not value.isascii() and len(value) >= 6))
