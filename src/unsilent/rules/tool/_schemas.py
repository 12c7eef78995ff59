"""Check arguments against a schema that came from a trace, and so cannot be trusted.

No reference is fetched, patterns run on RE2, which never backtracks, and the work on one call is limited.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import islice
from typing import Any
from urllib.parse import unquote

from unsilent.protocols.values import as_dict, as_list
from unsilent.text.jsontext import parsed

_HOLDERS = ("function", "parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_KEYWORDS = (
    "properties", "items", "prefixItems", "const", "minimum", "maximum", "exclusiveMinimum",
    "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "allOf", "anyOf",
)  # fmt: skip
_TYPES = frozenset({"string", "number", "integer", "boolean", "array", "object", "null"})
_MAX_CHECKS = 5_000
_MAX_ERRORS = 20
_MAX_CHARS = 200_000


class Unchecked(Exception):
    """The schema is malformed, or would take too long."""


class _Job:
    def __init__(self, root: dict[str, Any]) -> None:
        self.root, self.checks_left = root, _MAX_CHECKS


_job: ContextVar[_Job] = ContextVar("job")


@lru_cache(maxsize=256)
def schema_of(definition: str) -> dict[str, Any]:
    """Empty where the tool's definition has none."""
    schema = _parameters_in(definition)
    try:
        return _tamed(schema) if "properties" in schema or "$ref" in schema else {}
    except RecursionError:
        return {}


def required_by(definition: str) -> list[str]:
    return [name for name in as_list(_parameters_in(definition).get("required")) if isinstance(name, str)]


def _parameters_in(definition: str) -> dict[str, Any]:
    schema = as_dict(parsed(definition) if len(definition) <= _MAX_CHARS else None)
    for key in _HOLDERS:
        if isinstance(schema.get(key), dict):
            schema = schema[key]
    return schema


def errors_against(schema: dict[str, Any], arguments: Any) -> list[Any]:
    """The first few of jsonschema's `ValidationError`. Raises `Unchecked`."""
    _job.set(_Job(schema))
    try:
        return list(islice(_validator()(schema).iter_errors(arguments), _MAX_ERRORS))
    except (RecursionError, TypeError, AttributeError, ValueError, LookupError, ArithmeticError) as error:
        raise Unchecked from error


def _tamed(value: Any) -> Any:
    """`$schema` would make jsonschema switch to a validator of its own, which has none of our limits."""
    if isinstance(value, list):
        return [_tamed(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: _tamed(item) for key, item in value.items() if key not in ("$schema", "$id")}
    if isinstance(kept.get("items"), list):  # older drafts
        kept["prefixItems"] = kept.pop("items")
    for key in ("exclusiveMinimum", "exclusiveMaximum", "required"):
        if isinstance(kept.get(key), bool):
            del kept[key]
    return kept


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, validators  # takes longer to import than the rest of the program

    standard = Draft202012Validator.VALIDATORS
    keywords = {name: standard[name] for name in _KEYWORDS}
    # Generated schemas have alternatives that overlap, which no tool minds.
    keywords |= {"oneOf": standard["anyOf"], "$ref": _reference, "pattern": _pattern}

    def type_(validator: Any, named: Any, value: Any, schema: Any) -> Any:
        names = [str(name).lower() for name in (named if isinstance(named, list) else [named])]
        return standard["type"](validator, names, value, schema) if _TYPES.issuperset(names) else ()

    def additional(validator: Any, allowed: Any, value: Any, schema: Any) -> Any:
        unsure = "patternProperties" in schema
        return () if unsure else standard["additionalProperties"](validator, allowed, value, schema)

    keywords |= {"type": type_, "additionalProperties": additional}
    keywords |= {name: _taking_a_list(standard[name]) for name in ("enum", "required")}
    limited = {name: _limited(keyword) for name, keyword in keywords.items()}
    return validators.create({}, limited, type_checker=Draft202012Validator.TYPE_CHECKER)


def _taking_a_list(keyword: Callable[..., Any]) -> Callable[..., Any]:
    """jsonschema trusts its schema, and would go through a string letter by letter."""

    def check(validator: Any, setting: Any, value: Any, schema: Any) -> Any:
        if not isinstance(setting, list):
            raise Unchecked
        return keyword(validator, setting, value, schema)

    return check


def _limited(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def check(validator: Any, setting: Any, value: Any, schema: Any) -> Any:
        job = _job.get()
        # An error's text holds the whole value, so a long one costs more.
        job.checks_left -= 1 + (len(value) // 10_000 if isinstance(value, str | list) else 0)
        job.checks_left -= len(setting) // 50 if isinstance(setting, list | dict) else 0
        if job.checks_left < 0:
            raise Unchecked
        return () if value is None and schema.get("nullable") else keyword(validator, setting, value, schema)

    return check


def _reference(validator: Any, reference: Any, value: Any, _: Any) -> Iterator[Any]:
    """One that leads out of the schema, or nowhere, allows anything."""
    target: Any = _job.get().root if reference == "#" or reference.startswith("#/") else None
    for part in reference.split("/")[1:]:
        target = target.get(unquote(part).replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
    if isinstance(target, dict):
        yield from validator.descend(value, target)


def _pattern(_: Any, pattern: Any, value: Any, __: Any) -> Iterator[Any]:
    from jsonschema import ValidationError

    if not isinstance(value, str) or len(value) > 2_000 or not (compiled := _compiled(pattern)):
        return
    # Dialects differ on whether these classes take in other scripts.
    if (value.isascii() or "\\" not in pattern) and not compiled.search(value.encode("utf-8", "replace")):
        yield ValidationError("does not match")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.max_mem = False, 1 << 18
    try:
        return re2.compile(pattern.encode("utf-8", "replace"), options)
    except re2.error:
        return None
