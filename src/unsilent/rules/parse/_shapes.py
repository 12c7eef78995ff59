"""How a reply's JSON differs from what was wanted: by the request's schema, or by the program's error."""

from typing import Any

from unsilent.errors import kind_of_error
from unsilent.model import Step
from unsilent.rules import _calls as calls
from unsilent.rules.parse._wishes import Wish, instructions_of
from unsilent.rules.tool._breaches import breach_in_words, field_at, most_telling
from unsilent.rules.tool._schemas import Unchecked, errors_against
from unsilent.story.course import error_of
from unsilent.story.facts.provenance import is_masked
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head, listed

_MISSING_KEY = compiled(r"KeyError: '([^']{1,80})'")
_TAKEN_FOR_AN_OBJECT = compiled(r"list indices must be|'list' object has no attribute")


def breach_of(wish: Wish, value: Any) -> tuple[str, bool]:
    """The worst breach of the schema in words, and whether it is more than an extra field."""
    schema, is_nested = wish.checkable()
    try:
        errors = errors_against(schema, {"reply": value} if is_nested else value) if schema else []
    except Unchecked:
        return "", False
    real = (
        error
        for error in map(most_telling, errors)
        if not is_masked(str(error.instance)[:80]) or error.validator == "required"
    )
    error = min(real, key=lambda error: error.validator == "additionalProperties", default=None)
    if error is None:
        return "", False
    field = "reply" + field_at(list(error.absolute_path)[is_nested:])
    words = breach_in_words(error.validator, error.validator_value, error.instance, field, error.schema)
    return words, error.validator != "additionalProperties"


def misreading_of(call: Step, value: Any, failed: Step) -> str:
    """What the program's error says that the value lacks; empty where the error is about something else."""
    if failed.layer == "output":
        return ""
    error = error_of(failed)
    has = (
        f"the reply has {listed([f'`{head(key, 30)}`' for key in [*value][:6]])}"
        if value and isinstance(value, dict)
        else ""
    )
    if key := _MISSING_KEY.match(error):
        is_asked = (
            key[1].lower() in f"{instructions_of(calls.request_of(call))} {calls.request_of(call).params}".lower()
        )
        is_absent = not isinstance(value, dict) or key[1] not in value
        is_wanted = is_asked or failed.layer == "parse"
        return f"the program wants `{key[1]}`" + f", and {has}" * bool(has) if is_wanted and is_absent else ""
    if isinstance(value, list) and _TAKEN_FOR_AN_OBJECT.search(error):
        return "the program wants an object, and the reply is an array"
    kind = kind_of_error(error)
    if kind and kind.name == "wrong-shape" and "argument" not in error:
        return has or "the program's own check refused it"
    return ""
