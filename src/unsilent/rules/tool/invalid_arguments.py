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
from unsilent.rules.loss._cut_replies import is_cut
from unsilent.rules.tool._arguments import Flaw, findings, shown
from unsilent.rules.tool._schemas import Unchecked, errors_against, schema_of
from unsilent.story import Action, Story
from unsilent.story.facts.provenance import is_masked
from unsilent.story.results import outcome_of
from unsilent.text.jsontext import loads, parsed
from unsilent.text.phrasing import head, listed

_HELP = "validate arguments before the tool runs, say in the error what is allowed, and turn on strict tool calling"
_LIMITS = {
    "minimum": "at least {}", "maximum": "at most {}", "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}", "minLength": "a length of at least {}", "maxLength": "a length of at most {}",
    "minItems": "a length of at least {}", "maxItems": "a length of at most {}", "pattern": "a match of {}",
    "const": "{}",
}  # fmt: skip
_OF_TEXT = ("pattern", "enum", "const", "minLength", "maxLength")


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    unchecked: dict[str, list[int]] = {}

    def flaws_in(_: Story, action: Action) -> list[Flaw]:
        try:
            flaws = list(_flaws(action))
        except Unchecked:
            unchecked.setdefault(action.tool, []).append(action.asked_at.number)
            return []
        if flaws and action.asked_at.reply and is_cut(ledger, action.asked_at):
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


def most_telling(error: Any) -> Any:
    """Of a choice between something and null, the error that is about the something."""
    while error.context:
        real = [inner for inner in error.context if inner.validator != "type" or inner.validator_value != "null"]
        if len({inner.relative_schema_path[0] for inner in real if inner.relative_schema_path}) != 1:
            break
        error = real[0]
    return error


def _flaw(action: Action, error: Any) -> Flaw | None:
    keyword, wanted, value = error.validator, error.validator_value, error.instance
    path = list(error.absolute_path)
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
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


def breach_in_words(keyword: str, wanted: Any, value: Any, field: str, schema: Any) -> str:
    holder = f"`{field}`" if field else "the call"
    if keyword == "required":
        return f"{holder} lacks {_names([name for name in wanted if name not in value])}, which the schema requires"
    if keyword == "additionalProperties":
        extra = [name for name in value if name not in schema.get("properties", {})]
        return f"{holder} has {_names(extra)}, which the schema does not allow"
    if keyword == "enum":
        wants = listed([*map(shown, wanted[:8]), *(["others"] if len(wanted) > 8 else [])], "or")
    elif keyword == "type":
        wants = "the type " + listed([str(name).lower() for name in _as_list(wanted)], "or")
    else:
        wants = _LIMITS.get(keyword, "another form").format(shown(wanted))
    return f"{holder} is {shown(value)}, and the schema wants {wants}"


def _names(names: list[Any]) -> str:
    return listed([f"`{head(str(name))}`" for name in names[:5]])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_required(action: Action, path: list[Any]) -> bool:
    return len(path) == 1 and path[0] in _as_list(schema_of(action.definition).get("required"))


def _is_coercible(value: Any, wanted: Any) -> bool:
    if not isinstance(value, str):
        return isinstance(value, int | float) and "string" in map(str.lower, map(str, _as_list(wanted)))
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
